// Reads an image of the sizes in its arguments from standard input, and writes the model's scores.
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

int main(int count, char **arguments) {
    mlirc_memref_4d_f32 x = {0};
    mlirc_memref_2d_f32 y;
    int64_t size = 1;
    for (int axis = count - 2; axis >= 0; axis--) {
        x.strides[axis] = size;
        size *= x.sizes[axis] = atoi(arguments[axis + 1]);
    }
    x.aligned = malloc(size * sizeof(float));
    if (fread(x.aligned, sizeof(float), size, stdin) != (size_t)size) return 2;
    _mlir_ciface_main_graph(&y, &x);
    if (mlirc_last_error()) return fputs(mlirc_last_error(), stderr), 1;
    fwrite(y.aligned, sizeof(float), y.sizes[0] * y.sizes[1], stdout);
}
