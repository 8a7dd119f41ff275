// Runs demo.onnx with no Python:
//   mlirc compile demo.onnx -o demo.so && cc -I. model.c ./demo.so -o model && ./model
#include <stdio.h>

#include "demo.h"

static float x[1][64], w1[64][128], b1[128], w2[128][10];

int main(void) {
    b1[0] = w2[0][3] = 4;  // favours class 3
    OMTensor *tensors[] = {
        omTensorCreate(x, (int64_t[]){1, 64}, 2, ONNX_TYPE_FLOAT),
        omTensorCreate(w1, (int64_t[]){64, 128}, 2, ONNX_TYPE_FLOAT),
        omTensorCreate(b1, (int64_t[]){128}, 1, ONNX_TYPE_FLOAT),
        omTensorCreate(w2, (int64_t[]){128, 10}, 2, ONNX_TYPE_FLOAT),
    };
    OMTensorList *inputs = omTensorListCreate(tensors, 4), *outputs = run_main_graph(inputs);
    if (!outputs) {
        fprintf(stderr, "%s\n", mlirc_last_error());
        return 1;
    }
    const float *odds = omTensorGetDataPtr(omTensorListGetOmtByIndex(outputs, 0));
    for (int n = 0; n < 10; n++) printf("%.2f%c", odds[n], n < 9 ? ' ' : '\n');
    omTensorListDestroy(outputs);
    omTensorListDestroy(inputs);
}
