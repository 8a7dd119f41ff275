// Calls the model of test_c_interface.py as a program written for onnx-mlir does.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

static float table[] = {1, 2, 3, 4, 5, 6};

static OMTensorList *run(int64_t rows, int64_t columns, OM_DATA_TYPE type, int64_t row, int64_t count) {
    OMTensor *tensors[] = {omTensorCreate(table, (int64_t[]){rows, columns}, 2, type),
                           omTensorCreateEmpty(NULL, 0, ONNX_TYPE_INT64)};
    *(int64_t *)omTensorGetDataPtr(tensors[1]) = row;
    OMTensorList *inputs = omTensorListCreate(tensors, count), *outputs = run_main_graph(inputs);
    omTensorListDestroyShallow(inputs);
    omTensorListDestroy(omTensorListCreate(tensors, 2));
    return outputs;
}

static void check_run(int64_t rows) {
    OMTensorList *outputs = run(rows, 2, ONNX_TYPE_FLOAT, -1, 2);
    assert(outputs && !mlirc_last_error() && omTensorListGetSize(outputs) == 4);
    assert(!omTensorListGetOmtByIndex(outputs, 4) && !omTensorListGetOmtByIndex(outputs, -1));
    OMTensor *row = omTensorListGetOmtByIndex(outputs, 0), **all = omTensorListGetOmtArray(outputs);
    assert(omTensorGetRank(row) == 1 && !memcmp(omTensorGetDataPtr(row), table + 2 * rows - 2, 8));
    assert(omTensorGetDataType(all[1]) == ONNX_TYPE_BOOL && omTensorGetBufferSize(all[1]) == 2 * rows);
    assert(!memcmp(omTensorGetDataPtr(all[1]), (bool[]){0, 0, 1, 0, 1, 1}, 2 * rows));
    assert(omTensorGetShape(all[2])[0] == rows && omTensorGetStrides(all[2])[0] == 2);
    assert(omTensorGetDataPtr(all[2]) != table && !memcmp(omTensorGetDataPtr(all[2]), table, 8 * rows));
    assert(omTensorGetOwning(all[3]) && omTensorGetNumElems(all[3]) == 2);
    assert(((float *)omTensorGetDataPtr(all[3]))[1] == 5);
    omTensorListDestroy(outputs);
}

int main(void) {
    for (int64_t rows = 1; rows <= 3; rows++) check_run(rows);
    assert(!run(3, 2, ONNX_TYPE_FLOAT, 3, 2) && strstr(mlirc_last_error(), "out of range"));
    assert(!run(2, 3, ONNX_TYPE_FLOAT, 0, 2) && strstr(mlirc_last_error(), "input 0 has the wrong shape"));
    assert(!run(3, 2, ONNX_TYPE_INT32, 0, 2) && strstr(mlirc_last_error(), "element type"));
    assert(!run(3, 2, ONNX_TYPE_FLOAT, 0, 1) && strstr(mlirc_last_error(), "number of inputs"));
    assert(!run_main_graph(NULL) && !omInputSignature("other"));
    assert(!omTensorCreateEmpty((int64_t[]){-1}, 1, ONNX_TYPE_FLOAT));
    assert(!omTensorCreateEmpty((int64_t[]){INT64_MAX}, 1, ONNX_TYPE_FLOAT));
    omTensorDestroy(omTensorCreateWithOwnership(malloc(4), NULL, 0, ONNX_TYPE_FLOAT, 1));
    const char *entry_point = omQueryEntryPoints(NULL)[0];
    printf("%s\n%s\n", omInputSignature(entry_point), omOutputSignature(entry_point));
}
