"""Bindings of lm_server/gate. They keep the GIL, as the gate never runs Python while it is locked."""

from libc.stdint cimport uint64_t
from libcpp.map cimport map
from libcpp.memory cimport make_unique, unique_ptr
from libcpp.pair cimport pair
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm_server.refusal import STATUS_CODES, Refusal

cdef extern from "gate/gate.h" namespace "morphlm":
    cdef struct CoreRefusal "morphlm::Refusal":
        int code
        const char* message
        const char* trailer_key
        const char* trailer_value

    cdef cppclass GateInterface:
        const CoreRefusal* admit(void*, const char*, const char*, size_t) except +
        void set_waiting(void*, bint)
        void release(void*, int) except +
        void for_each_overdue(double, void (*)(void*, void*), void*) except +

    cdef cppclass CoreGate "morphlm::Gate"(GateInterface):
        void close_to_streams()
        vector[size_t] admitted() except +
        map[pair[string, int], uint64_t] failures() except +


cdef void append(void* call, void* calls) noexcept:
    (<list>calls).append(<object>call)


cdef class Gate:
    cdef unique_ptr[CoreGate] gate
    cdef readonly size_t address, places

    def __cinit__(self, str token, size_t limit):
        self.gate = make_unique[CoreGate](<string>token.encode(), limit)
        self.address = <size_t><GateInterface*>self.gate.get()
        self.places = limit * len(self.admitted())

    def admit(self, call, str method, str authorization):
        cdef bytes offered = authorization.encode()
        cdef const CoreRefusal* refusal = self.gate.get().admit(<void*>call, method.encode(), offered, len(offered))
        if refusal:
            trailers = ((refusal.trailer_key.decode(), refusal.trailer_value.decode()),) if refusal.trailer_key else ()
            raise Refusal(STATUS_CODES[refusal.code], refusal.message.decode(), trailers)

    def set_waiting(self, call, bint for_client):
        self.gate.get().set_waiting(<void*>call, for_client)

    def release(self, call, code):
        self.gate.get().release(<void*>call, code.value[0])

    def overdue(self, double seconds):
        calls = []
        self.gate.get().for_each_overdue(seconds, append, <void*>calls)
        return calls

    def close_to_streams(self):
        self.gate.get().close_to_streams()

    def admitted(self):
        return self.gate.get().admitted()

    def failures(self):
        cdef dict counts = self.gate.get().failures()
        return {(method.decode(), STATUS_CODES[code].name): count for (method, code), count in counts.items()}
