# The part of NumPy's C API that the trampoline uses. NumPy's own .pxd would import NumPy along with the module.

from cpython.object cimport PyObject, PyTypeObject

cdef extern from *:
    """
    #define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
    #include <numpy/arrayobject.h>
    """
    ctypedef Py_ssize_t npy_intp
    ctypedef struct Array "PyArrayObject"
    ctypedef struct Descriptor "PyArray_Descr":
        int type_num

    enum:
        NPY_MAXDIMS
        NPY_ARRAY_ALIGNED
        NPY_ARRAY_WRITEABLE
        NPY_ARRAY_IN_ARRAY

    PyTypeObject PyArray_Type

    int load "_import_array"() except -1
    bint is_array "PyArray_Check"(object)
    int rank "PyArray_NDIM"(Array *)
    char *data "PyArray_BYTES"(Array *)
    npy_intp *sizes "PyArray_DIMS"(Array *)
    npy_intp *strides "PyArray_STRIDES"(Array *)
    Descriptor *descriptor "PyArray_DESCR"(Array *)
    bint has_flags "PyArray_CHKFLAGS"(Array *, int)
    bint are_equivalent "PyArray_EquivTypes"(Descriptor *, Descriptor *)
    object from_object "PyArray_FROM_O"(object)
    # These take over a reference to their descriptor or base.
    object converted "PyArray_FromArray"(Array *, Descriptor *, int flags)
    object new "PyArray_NewFromDescr"(PyTypeObject *, Descriptor *, int, npy_intp *, npy_intp *, void *, int, void *)
    int set_base "PyArray_SetBaseObject"(Array *, PyObject *) except -1
