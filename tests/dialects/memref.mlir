// RUN: mlirc opt %s | mlirc opt --mlir-print-op-generic | mlirc opt | filecheck %s
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)

// CHECK: memref.global "private" constant @table : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]> {alignment = 64 : i64}
memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]> {alignment = 64}
// CHECK: @scratch : memref<4xi8> = uninitialized
memref.global @scratch : memref<4xi8> = uninitialized
memref.global @elsewhere : memref<i1>

// CHECK-LABEL: @memory
func.func @memory(%n: index, %x: f32) {
  // CHECK: %alloc = memref.alloc(%arg0) {alignment = 32 : i64} : memref<?xf32>
  %a = memref.alloc(%n) {alignment = 32} : memref<?xf32>
  // CHECK: %alloca = memref.alloca()[%arg0] : memref<4xf32, strided<[1], offset: ?>>
  %s = memref.alloca()[%n] : memref<4xf32, strided<[1], offset: ?>>
  %r = memref.realloc %a(%n) : memref<?xf32> to memref<?xf32>
  %g = memref.get_global @table : memref<2xf32>
  %v = memref.load %g[%n] {nontemporal = true} : memref<2xf32>
  memref.store %v, %r[%n] : memref<?xf32>
  memref.copy %s, %r : memref<4xf32, strided<[1], offset: ?>> to memref<?xf32>
  // CHECK: memref.prefetch %0[%arg0], write, locality<2>, data : memref<?xf32>
  memref.prefetch %r[%n], write, locality<2>, data : memref<?xf32>
  %old = memref.atomic_rmw maxnumf %x, %r[%n] : (f32, memref<?xf32>) -> f32
  %new = memref.generic_atomic_rmw %r[%n] : memref<?xf32> {
  ^bb0(%current: f32):
    memref.atomic_yield %current : f32
  }
  %y = memref.alloca_scope -> (f32) {
    memref.alloca_scope.return %x : f32
  }
  memref.alloca_scope {
  }
  // CHECK: memref.dma_start %0[%arg0], %1[%arg0], %arg0, %0[%arg0], %arg0, %arg0 : memref<?xf32>, memref<2xf32>, memref<?xf32>
  memref.dma_start %r[%n], %g[%n], %n, %r[%n], %n, %n : memref<?xf32>, memref<2xf32>, memref<?xf32>
  memref.dma_wait %r[%n], %n : memref<?xf32>
  memref.dealloc %r : memref<?xf32>
  return
}

// CHECK-LABEL: @views
func.func @views(%m: memref<8x?xf32>, %bytes: memref<64xi8>, %shape: memref<1xindex>, %n: index) {
  // CHECK: %subview = memref.subview %arg0[%arg3, 2] [1, 4] [1, 2] : memref<8x?xf32> to memref<4xf32, strided<[2], offset: ?>>
  %row = memref.subview %m[%n, 2] [1, 4] [1, 2] : memref<8x?xf32> to memref<4xf32, strided<[2], offset: ?>>
  %e = memref.expand_shape %row [[0, 1]] output_shape [2, 2]
    : memref<4xf32, strided<[2], offset: ?>> into memref<2x2xf32, strided<[4, 2], offset: ?>>
  %c = memref.collapse_shape %m [[0, 1]] : memref<8x?xf32> into memref<?xf32>
  // CHECK: %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0)
  %t = memref.transpose %m (i, j) -> (j, i) : memref<8x?xf32> to memref<?x8xf32, strided<[1, ?]>>
  %u = memref.cast %m : memref<8x?xf32> to memref<*xf32>
  %i = memref.reinterpret_cast %u to offset: [0], sizes: [%n], strides: [1] : memref<*xf32> to memref<?xf32>
  %flat = memref.reshape %m(%shape) : (memref<8x?xf32>, memref<1xindex>) -> memref<?xf32>
  %w = memref.view %bytes[%n][%n] : memref<64xi8> to memref<?x2xf32>
  %far = memref.memory_space_cast %c : memref<?xf32> to memref<?xf32, 1>
  %aligned = memref.assume_alignment %c, 16 : memref<?xf32>
  %apart:2 = memref.distinct_objects %c, %bytes : memref<?xf32>, memref<64xi8>
  // CHECK: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata
  %parts:6 = memref.extract_strided_metadata %m : memref<8x?xf32> -> memref<f32>, index, index, index, index, index
  %p = memref.extract_aligned_pointer_as_index %m : memref<8x?xf32> -> index
  %d = memref.dim %u, %n : memref<*xf32>
  %k = memref.rank %u : memref<*xf32>
  return
}
