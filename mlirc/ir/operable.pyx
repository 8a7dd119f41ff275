"""Python's operators on a value. The core knows no dialect, so each asks a service to build its ops."""

cimport cython

from mlirc.catalog import service


cdef object operate(str name, left, right):
    return getattr(service("operators"), name)(left, right)


@cython.no_gc
cdef class Operable(Handle):
    def __add__(self, other):
        return operate("add", self, other)

    def __radd__(self, other):
        return operate("add", other, self)

    def __sub__(self, other):
        return operate("subtract", self, other)

    def __rsub__(self, other):
        return operate("subtract", other, self)

    def __mul__(self, other):
        return operate("multiply", self, other)

    def __rmul__(self, other):
        return operate("multiply", other, self)

    def __truediv__(self, other):
        return operate("divide", self, other)

    def __rtruediv__(self, other):
        return operate("divide", other, self)

    def __floordiv__(self, other):
        return operate("floor_divide", self, other)

    def __rfloordiv__(self, other):
        return operate("floor_divide", other, self)

    def __mod__(self, other):
        return operate("modulo", self, other)

    def __rmod__(self, other):
        return operate("modulo", other, self)

    def __and__(self, other):
        return operate("bitwise_and", self, other)

    def __or__(self, other):
        return operate("bitwise_or", self, other)

    def __xor__(self, other):
        return operate("bitwise_xor", self, other)

    def __lt__(self, other):
        return service("building").compared(self, "<", other)

    def __le__(self, other):
        return service("building").compared(self, "<=", other)

    def __gt__(self, other):
        return service("building").compared(self, ">", other)

    def __ge__(self, other):
        return service("building").compared(self, ">=", other)

    def __hash__(self):
        return <Py_ssize_t><void*>self >> 4

    def equals(self, other):
        return service("building").compared(self, "==", other)

    @property
    def shape(self):
        return service("building").shape(self)

    def __getitem__(self, at):
        return service("building").element(self, at)

    def __setitem__(self, at, element):
        service("building").set_element(self, at, element)

    def __iter__(self):
        raise TypeError("a Value is not a sequence")

    def __neg__(self):
        return service("operators").negate(self)
