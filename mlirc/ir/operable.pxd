from mlirc.ir.storage cimport Handle


cdef class Operable(Handle):
    pass
