"""What zerotui uses of pywinpty, on Wine's own pseudoconsole. Wine cannot run pywinpty's."""

import _winapi
import codecs
import ctypes
import struct
import threading
from ctypes import wintypes

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_PSEUDOCONSOLE, _EXTENDED_AND_UNICODE = 0x20016, 0x80400
_LAST_OUTPUT_SECONDS = 0.2


class WinptyError(Exception):
    pass


class Backend:
    ConPTY = 0


class PTY:
    pid = fd = None

    def __init__(self, cols, rows, backend):
        self._handle, self._is_over = wintypes.HANDLE(), False
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        (its_input, self._input), (self._output, its_output) = (_winapi.CreatePipe(None, 0) for _ in range(2))
        ends = map(wintypes.HANDLE, (its_input, its_output))
        assert not _kernel.CreatePseudoConsole(cols | rows << 16, *ends, 0, ctypes.byref(self._handle))
        _winapi.CloseHandle(its_input)
        _winapi.CloseHandle(its_output)

    def spawn(self, appname, cmdline=None, cwd=None, env=None):
        attributes, size = ctypes.create_string_buffer(256), ctypes.c_size_t(256)
        _kernel.InitializeProcThreadAttributeList(attributes, 1, 0, ctypes.byref(size))
        _kernel.UpdateProcThreadAttribute(
            attributes, 0, ctypes.c_size_t(_PSEUDOCONSOLE), self._handle, ctypes.c_size_t(8), None, None
        )
        # Wine gives such a program no standard handles. These stand for the console of whoever uses them.
        standard = [
            _winapi.CreateFile(rf"\\?\GLOBALROOT\Device\ConDrv\{name}", 0xC0000000, 3, 0, 3, 0, 0)
            for name in ("Input", "Output", "Output")
        ]
        start = struct.pack(
            "I56xI16x4Q", 112, _winapi.STARTF_USESTDHANDLES, *standard, ctypes.addressof(attributes)
        )
        line, made = (
            ctypes.create_unicode_buffer(f'"{appname}" {cmdline or ""}'),
            ctypes.create_string_buffer(24),
        )
        block = (env + "\0").encode("utf-16-le")
        if not _kernel.CreateProcessW(
            None, line, None, None, False, _EXTENDED_AND_UNICODE, block, cwd, start, made
        ):
            raise WinptyError(ctypes.FormatError(ctypes.get_last_error()))
        self.fd, thread, self.pid = struct.unpack_from("QQI", made)
        for handle in (thread, *standard):
            _winapi.CloseHandle(handle)
        threading.Thread(target=self._close_after_exit, daemon=True).start()
        return True

    def _close_after_exit(self):
        _winapi.WaitForSingleObject(self.fd, _winapi.INFINITE)
        threading.Timer(_LAST_OUTPUT_SECONDS, _kernel.ClosePseudoConsole, [self._handle]).start()

    def read(self, blocking):
        assert blocking
        try:
            return self._decode(_winapi.ReadFile(self._output, 32768)[0])
        except OSError:
            self._is_over = True
            return ""

    def write(self, to_write):
        try:
            return _winapi.WriteFile(self._input, to_write.encode())[0]
        except OSError as error:
            raise WinptyError(error.strerror) from None

    def set_size(self, cols, rows):
        if _kernel.ResizePseudoConsole(self._handle, cols | rows << 16):
            raise WinptyError("Wine cannot resize a pseudoconsole.")

    def isalive(self):
        return _winapi.WaitForSingleObject(self.fd, 0) == _winapi.WAIT_TIMEOUT

    def get_exitstatus(self):
        return None if self.isalive() else _winapi.GetExitCodeProcess(self.fd)

    def iseof(self):
        return self._is_over

    def cancel_io(self):
        if not _kernel.CancelIoEx(wintypes.HANDLE(self._output), None):
            raise WinptyError("Element not found.")
        return True
