package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"reconciler/config"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard applies the checks and the headers that every request gets.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy":      contentPolicy,
			"X-Frame-Options":              "DENY",
			"X-Content-Type-Options":       "nosniff",
			"Cross-Origin-Opener-Policy":   "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin",
			"Referrer-Policy":              "same-origin",
			"Cache-Control":                "no-store", // answers hold prose, which must reach no disk
		} {
			w.Header().Set(name, value)
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		switch {
		case !s.isOurHost(r.Host):
			fail(w, refusal{http.StatusForbidden, errors.New("this page is not served under that host name: set public_url under [web]")})
		case r.Method != http.MethodGet && r.Method != http.MethodHead && !s.isOurOrigin(r):
			fail(w, refusal{http.StatusForbidden, errors.New("an action must have this page's address as its Origin")})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isOurHost stops DNS rebinding, in which another site's name is made to lead here. It ignores the
// port, which a tunnel may change.
func (s *Server) isOurHost(hostPort string) bool {
	hostOf := func(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }
	host := hostOf(hostPort)
	_, public, _ := strings.Cut(s.backend.Load().Config.Web.PublicURL, "://")
	certificate := s.certificate.Load()
	return host != "" && (config.IsLoopback(host) || host == hostOf(s.address) || host == hostOf(public) ||
		certificate != nil && certificate.Leaf.VerifyHostname(host) == nil)
}

// isOurOrigin compares the port too, since a page on another port of this host is another site.
func (s *Server) isOurOrigin(r *http.Request) bool {
	origin, scheme := r.Header.Get("Origin"), "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	return origin != "" && (origin == scheme+r.Host || origin == s.backend.Load().Config.Web.PublicURL)
}

func (s *Server) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.hasToken(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, refusal{http.StatusUnauthorized, errors.New("the token is missing or wrong: `reconciler web --pair` prints a link with it")})
			return
		}
		s.open.protect(r)
		next.ServeHTTP(w, r)
	})
}

func (s *Server) hasToken(r *http.Request) bool {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return ok && s.tokens.accepts(token)
}
