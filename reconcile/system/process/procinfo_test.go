package process

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"
	"syscall"
	"testing"
)

// The samples are what clang makes of initialised structs of xnu-11417's sys/proc_info.h, for arm64
// and x86-64 alike. Their numbers are written out, so that they check the constants.
func sample(size int, parts map[int]string) []byte {
	data := make([]byte, size)
	for offset, part := range parts {
		copy(data[offset:], part)
	}
	return data
}

// openDescriptor has a type of 1 for a file, 2 for a socket and 6 for a pipe. With no info it is
// closed between the list and the question about it.
type openDescriptor struct {
	kind uint32
	info []byte
}

// kernelWith answers for pid 42 as xnu's proc_info.c does, and refuses any other.
func kernelWith(open ...openDescriptor) procInfo {
	return func(call, pid, flavor int, arg uint64, buffer []byte) (int, error) {
		var answer []byte
		switch {
		case pid != 42:
			return 0, syscall.EPERM
		case call == 2 && flavor == 1:
			for fd, d := range open {
				answer = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(answer, uint32(fd)), d.kind)
			}
			return copy(buffer, answer), nil
		case call == 2 && flavor == 11 && len(buffer) >= 1024:
			copy(buffer, "/bin/zsh\x00")
			return 0, nil
		case call == 2 && flavor == 9:
			answer = sample(2352, map[int]string{152: "/Users/u/café", 1328: "/root"})
		case call == 3 && flavor == int(open[arg].kind)+1:
			answer = open[arg].info
		}
		if answer == nil {
			return 0, syscall.EBADF
		}
		if len(buffer) < len(answer) {
			return 0, syscall.ENOMEM
		}
		return copy(buffer, answer), nil
	}
}

func openFile(path string) openDescriptor {
	return openDescriptor{1, sample(1200, map[int]string{176: path})}
}

func socket(parts map[int]string) openDescriptor { return openDescriptor{2, sample(792, parts)} }

func TestProcInfoGivesFolderProgramAndFiles(t *testing.T) {
	ask := kernelWith(openFile("/Users/u/a b\n.lock"), openDescriptor{kind: 6}, openDescriptor{kind: 1}, openFile(""),
		openDescriptor{1, sample(1200, map[int]string{0: "\x01\x80", 176: "/watched"})}, socket(nil))
	if dir, program := ask.dir(42), ask.program(42); dir != "/Users/u/café" || program != "/bin/zsh" {
		t.Errorf("folder %q, program %q", dir, program)
	}
	open, watched, err := ask.files(42)
	if err != nil || !slices.Equal(open, []string{"/Users/u/a b\n.lock"}) || !slices.Equal(watched, []string{"/watched"}) {
		t.Errorf("open %q, watched %q, error %v", open, watched, err)
	}
	if _, _, err := ask.files(1); !errors.Is(err, syscall.EPERM) || ask.dir(1) != "" || ask.program(1) != "" {
		t.Errorf("another user's process: error %v, folder %q", err, ask.dir(1))
	}
}

func TestProcInfoListsEveryDescriptorOfALongList(t *testing.T) {
	for _, count := range []int{255, 256, 257, 5000} {
		open, _, err := kernelWith(slices.Repeat([]openDescriptor{openFile("/f")}, count)...).files(42)
		if len(open) != count || err != nil {
			t.Errorf("got %d of %d, error %v", len(open), count, err)
		}
	}
}

func TestProcInfoGivesOnlyTheSocketsThatAProcessServes(t *testing.T) {
	got := kernelWith(
		socket(map[int]string{256: "\x03", 280: "\x0b\x01/tmp/tmux", 535: "\x0b\x01/tmp/peer"}),
		socket(map[int]string{256: "\x03", 535: "\x0b\x01/tmp/peer"}),
		socket(map[int]string{256: "\x03", 280: "\x06\x01near"}),
		socket(map[int]string{256: "\x02", 282: "/"}),
	).sockets(42)
	if want := []string{"/tmp/tmux", "/Users/u/café/near"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestProcInfoFindsTheClientOfAConnection(t *testing.T) {
	ask := kernelWith(
		socket(map[int]string{256: "\x02", 264: "\x1e\xc6", 268: "\xc3P", 288: "\x01", 308: "\x7f\x00\x00\x01", 324: "\x7f\x00\x00\x02"}),
		socket(map[int]string{256: "\x02", 264: "\x1e\xc6", 268: "\xc3P", 288: "\x02", 296: "\xfe\x80\x00\x04", 311: "\x01", 327: "\x01"}),
		socket(map[int]string{256: "\x01", 264: "\x1e\xc6", 268: "\xc3Q", 288: "\x01", 308: "\x7f\x00\x00\x01", 324: "\x7f\x00\x00\x02"}), // UDP
	)
	for ends, want := range map[[2]string]bool{
		{"127.0.0.2:50000", "127.0.0.1:7878"}:          true,
		{"127.0.0.2:50000", "[::ffff:127.0.0.1]:7878"}: true,
		{"[::1]:50000", "[fe80::1%en0]:7878"}:          true,
		{"127.0.0.1:7878", "127.0.0.2:50000"}:          false,
		{"127.0.0.2:50001", "127.0.0.1:7878"}:          false,
		{"127.0.0.3:50000", "127.0.0.1:7878"}:          false,
	} {
		if got, err := ask.connected(42, netip.MustParseAddrPort(ends[0]), netip.MustParseAddrPort(ends[1])); got != want || err != nil {
			t.Errorf("%v: got %v, error %v", ends, got, err)
		}
	}
}

// These offsets are counted from the structs, and were not checked with a compiler.
func TestProcInfoGivesMemoryTimeAndListeningPorts(t *testing.T) {
	task := procInfo(func(_, pid, flavor int, _ uint64, buffer []byte) (int, error) {
		if pid != 42 || flavor != 4 {
			return 0, syscall.EPERM
		}
		return copy(buffer, sample(96, map[int]string{0: "\xff", 8: "\x00\x10", 16: "\x05", 24: "\x02"})), nil
	})
	if resident, ticks := task.task(42); resident != 4096 || ticks != 7 {
		t.Errorf("got %d bytes and %d ticks, want 4096 and 7", resident, ticks)
	}
	if resident, ticks := task.task(1); resident != 0 || ticks != 0 {
		t.Errorf("another user's process has %d bytes and %d ticks, want none", resident, ticks)
	}
	listening := socket(map[int]string{256: "\x02", 268: "\x1f\xbb", 344: "\x01"})
	established, local := socket(map[int]string{256: "\x02", 268: "\x00\x50", 344: "\x04"}), socket(map[int]string{256: "\x03", 344: "\x01"})
	if ports := kernelWith(established, listening, local).listening(42); !slices.Equal(ports, []int{8123}) {
		t.Errorf("got the ports %v, want only 8123", ports)
	}
}
