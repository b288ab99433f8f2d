package process

import (
	"encoding/binary"
	"net/netip"
	"strings"

	"golang.org/x/sys/unix"
)

// procInfo is the proc_info system call of macOS, which is all that libproc's proc_pidinfo and
// proc_pidfdinfo do. It returns how many bytes it wrote. It is a value so that tests run on Linux.
type procInfo func(call, pid, flavor int, arg uint64, buffer []byte) (int, error)

// From xnu's bsd/sys/proc_info.h, proc_info_private.h and fcntl.h. Sizes and offsets are in bytes,
// and are the same on arm64 and x86-64.
const (
	callPID = 2 // PROC_INFO_CALL_PIDINFO
	callFD  = 3 // PROC_INFO_CALL_PIDFDINFO

	maxPath = 1024 // MAXPATHLEN

	flavorDescriptors = 1 // PROC_PIDLISTFDS: an array of struct proc_fdinfo
	descriptorSize    = 8
	descriptorTypeAt  = 4 // proc_fdtype
	typeFile          = 1 // PROX_FDTYPE_VNODE
	typeSocket        = 2 // PROX_FDTYPE_SOCKET

	flavorDirs = 9 // PROC_PIDVNODEPATHINFO: struct proc_vnodepathinfo
	dirsSize   = 2352
	dirPathAt  = 152 // pvi_cdir.vip_path

	flavorProgram = 11 // PROC_PIDPATHINFO: a C string

	flavorFile  = 2 // PROC_PIDFDVNODEPATHINFO: struct vnode_fdinfowithpath
	fileSize    = 1200
	fileFlagsAt = 0      // pfi.fi_openflags
	filePathAt  = 176    // pvip.vip_path
	eventsOnly  = 0x8000 // O_EVTONLY

	flavorSocket   = 3 // PROC_PIDFDSOCKETINFO: struct socket_fdinfo
	socketSize     = 792
	socketKindAt   = 256 // psi.soi_kind
	kindTCP        = 2   // SOCKINFO_TCP
	kindUnix       = 3   // SOCKINFO_UN
	boundPathAt    = 282 // psi.soi_proto.pri_un.unsi_addr.ua_sun.sun_path
	boundPathEnd   = 535 // unsi_caddr
	remotePortAt   = 264 // psi.soi_proto.pri_tcp.tcpsi_ini.insi_fport
	localPortAt    = 268 // insi_lport
	ipVersionAt    = 288 // insi_vflag
	ipVersion4     = 1   // INI_IPV4
	remoteIPAt     = 296 // insi_faddr
	localIPAt      = 312 // insi_laddr
	ipv4WithinIPv6 = 12  // ina_46.i46a_addr4
)

func uint32At(data []byte, offset int) uint32 { return binary.LittleEndian.Uint32(data[offset:]) }

func pathAt(data []byte, offset int) string {
	return unix.ByteSliceToString(data[offset : offset+maxPath])
}

// dir returns a process's working folder, or "".
func (ask procInfo) dir(pid int) string {
	buffer := make([]byte, dirsSize)
	if n, _ := ask(callPID, pid, flavorDirs, 0, buffer); n != dirsSize {
		return ""
	}
	return pathAt(buffer, dirPathAt)
}

// program returns the file that a process runs, or "". For this flavour the kernel returns no length.
func (ask procInfo) program(pid int) string {
	buffer := make([]byte, maxPath)
	if _, err := ask(callPID, pid, flavorProgram, 0, buffer); err != nil {
		return ""
	}
	return pathAt(buffer, 0)
}

// descriptors returns those of one type. The kernel cuts a list that does not fit, with no error.
func (ask procInfo) descriptors(pid int, wanted uint32) ([]uint64, error) {
	for room := 256; ; room *= 4 {
		buffer := make([]byte, room*descriptorSize)
		n, err := ask(callPID, pid, flavorDescriptors, 0, buffer)
		if err != nil {
			return nil, err
		}
		if n == len(buffer) {
			continue
		}
		var fds []uint64
		for at := 0; at+descriptorSize <= n; at += descriptorSize {
			if uint32At(buffer, at+descriptorTypeAt) == wanted {
				fds = append(fds, uint64(uint32At(buffer, at)))
			}
		}
		return fds, nil
	}
}

// describe calls found for each descriptor of one type, but for those that have been closed since.
func (ask procInfo) describe(pid int, wanted uint32, flavor, size int, found func(info []byte)) error {
	fds, err := ask.descriptors(pid, wanted)
	buffer := make([]byte, size)
	for _, fd := range fds {
		if n, _ := ask(callFD, pid, flavor, fd, buffer); n == size {
			found(buffer)
		}
	}
	return err
}

// files returns what a process has open, and apart from that what it has open only to watch it.
func (ask procInfo) files(pid int) (open, watched []string, err error) {
	err = ask.describe(pid, typeFile, flavorFile, fileSize, func(info []byte) {
		path := pathAt(info, filePathAt)
		switch {
		case !strings.HasPrefix(path, "/"):
		case uint32At(info, fileFlagsAt)&eventsOnly != 0:
			watched = append(watched, path)
		default:
			open = append(open, path)
		}
	})
	return open, watched, err
}

// sockets returns the paths that a process's Unix sockets are bound to.
func (ask procInfo) sockets(pid int) (paths []string) {
	_ = ask.describe(pid, typeSocket, flavorSocket, socketSize, func(info []byte) {
		path := unix.ByteSliceToString(info[boundPathAt:boundPathEnd])
		switch {
		case uint32At(info, socketKindAt) != kindUnix, path == "":
		case strings.HasPrefix(path, "/"):
			paths = append(paths, path)
		default:
			paths = append(paths, ask.dir(pid)+"/"+path)
		}
	})
	return paths
}

// connected reports whether a process has the local end of a TCP connection.
func (ask procInfo) connected(pid int, local, remote netip.AddrPort) (found bool, err error) {
	err = ask.describe(pid, typeSocket, flavorSocket, socketSize, func(info []byte) {
		found = found || uint32At(info, socketKindAt) == kindTCP &&
			isEndpoint(info, localIPAt, localPortAt, local) && isEndpoint(info, remoteIPAt, remotePortAt, remote)
	})
	return found, err
}

func isEndpoint(info []byte, ipAt, portAt int, want netip.AddrPort) bool {
	raw := [16]byte(info[ipAt:])
	ip := netip.AddrFrom16(raw)
	if info[ipVersionAt]&ipVersion4 != 0 {
		ip = netip.AddrFrom4([4]byte(raw[ipv4WithinIPv6:]))
	} else if ip.IsLinkLocalUnicast() {
		raw[2], raw[3] = 0, 0 // the kernel keeps the interface's number here
		ip = netip.AddrFrom16(raw)
	}
	return ip.Unmap() == want.Addr().Unmap().WithZone("") && binary.BigEndian.Uint16(info[portAt:]) == want.Port()
}
