// RUN: mlirc opt %s --verify-roundtrip | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt %s --mlir-print-op-generic) <(%upstream/mlir-opt %s --mlir-print-op-generic)
// RUN: mlirc opt %s --lower-affine | filecheck %s --check-prefix=LOWERED

// LOWERED-NOT: affine.
// LOWERED: memref.dma_wait
// LOWERED-NOT: affine.

func.func @loops(%m: memref<?x8xf32>, %n: index, %x: f32) -> f32 {
  // CHECK: affine.for %arg3 = max #map()[%arg1] to %arg1 step 2 iter_args(%arg4 = %arg2) -> (f32) {
  %0 = affine.for %i = max affine_map<()[n] -> (0, n - 4)>()[%n] to %n step 2 iter_args(%sum = %x) -> f32 {
    // CHECK: affine.load %arg0[-%arg3 + symbol(%arg1), %arg3 mod 8]
    %1 = affine.load %m[symbol(%n) - %i, %i mod 8] : memref<?x8xf32>
    // CHECK: affine.if #set(%arg3)[%arg1] -> f32 {
    %2 = affine.if affine_set<(i)[n] : (i >= 2, n - i == 1)>(%i)[%n] -> f32 {
      affine.yield %1 : f32
    } else {
      affine.yield %sum : f32
    }
    affine.for %j = -1 to affine_map<(i) -> (i)>(%i) {
      affine.store %2, %m[%j + 1, 0] : memref<?x8xf32>
    }
    affine.yield %2 : f32
  }
  // CHECK: affine.parallel (%arg3, %arg4) = (0, 0) to (min(symbol(%arg1), 4), 8) step (1, 4) reduce ("mulf") -> (f32) {
  %1 = affine.parallel (%i, %j) = (0, 0) to (min(symbol(%n), 4), 8) step (1, 4) reduce ("mulf") -> f32 {
    %v = affine.vector_load %m[%i, %j] : memref<?x8xf32>, vector<4xf32>
    affine.vector_store %v, %m[%i, 4 - %j] : memref<?x8xf32>, vector<4xf32>
    affine.prefetch %m[%i + 1, %j], write, locality<2>, data : memref<?x8xf32>
    affine.yield %0 : f32
  }
  return %1 : f32
}

func.func @indices(%m: memref<64xf32>, %tag: memref<1xi32>, %i: index, %n: index) {
  %0 = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
  // CHECK: affine.delinearize_index %0 into (%arg3, 4) : index, index, index
  %1:3 = affine.delinearize_index %0 into (%n, 4) : index, index, index
  // CHECK: affine.linearize_index disjoint [%1#0, %1#1] by (2, %arg3) : index
  %2 = affine.linearize_index disjoint [%1#0, %1#1] by (2, %n) : index
  // CHECK: affine.dma_start %arg0[%arg2], %arg0[%2 + 32], %arg1[0], %arg3, %0, %0 :
  affine.dma_start %m[%i], %m[%2 + 32], %tag[0], %n, %0, %0 : memref<64xf32>, memref<64xf32>, memref<1xi32>
  affine.dma_wait %tag[0], %n : memref<1xi32>
  return
}
