// RUN: mlirc opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @equal_sizes_are_one_value
// CHECK-NEXT: return %arg0, %arg0, %arg0, %arg0
func.func @equal_sizes_are_one_value(%n: index, %x: f32, %m: memref<?x?xf32>) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %e = tensor.empty(%n) : tensor<?xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %i = tensor.insert %x into %f[%c0] : tensor<?xf32>
  %0 = tensor.dim %i, %c0 : tensor<?xf32>
  %w = tensor.expand_shape %f [[0, 1]] output_shape [%n, 1] : tensor<?xf32> into tensor<?x1xf32>
  %1 = tensor.dim %w, %c0 : tensor<?x1xf32>
  %s = memref.subview %m[0, 0] [1, %n] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1]>>
  %2 = memref.dim %s, %c0 : memref<?xf32, strided<[1]>>
  %a = memref.alloc(%n) : memref<?xf32>
  %3 = memref.dim %a, %c0 : memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  return %0, %1, %2, %3 : index, index, index, index
}

// CHECK-LABEL: @constants_become_static
// CHECK: %[[SLICE:.*]] = tensor.extract_slice %arg0[2] [2] [2] : tensor<8xf32> to tensor<2xf32>
// CHECK: tensor.cast %[[SLICE]] : tensor<2xf32> to tensor<?xf32>
func.func @constants_become_static(%t: tensor<8xf32>) -> tensor<?xf32> {
  %c2 = arith.constant 2 : index
  %vague = tensor.cast %t : tensor<8xf32> to tensor<?xf32>
  %0 = tensor.extract_slice %vague[%c2] [%c2] [%c2] : tensor<?xf32> to tensor<?xf32>
  return %0 : tensor<?xf32>
}

// A slice that would not verify stays as it is: it may never run.
// CHECK-LABEL: @out_of_bounds
// CHECK: tensor.extract_slice %arg0[%c9] [2] [1]
func.func @out_of_bounds(%t: tensor<8xf32>) -> tensor<2xf32> {
  %c9 = arith.constant 9 : index
  %0 = tensor.extract_slice %t[%c9] [2] [1] : tensor<8xf32> to tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @constants
// CHECK-DAG: arith.constant dense<{{\[}}[1, 2], [3, 4]]> : tensor<2x2xi32>
// CHECK-DAG: arith.constant 3 : i32
// CHECK-NOT: tensor.
func.func @constants() -> (tensor<2x2xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %flat = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %0 = tensor.expand_shape %flat [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %1 = tensor.extract %0[%c1, %c0] : tensor<2x2xi32>
  return %0, %1 : tensor<2x2xi32>, i32
}

// CHECK-LABEL: @casts
// CHECK-NEXT: memref.load %arg0[%arg1] : memref<4xf32>
// CHECK-NEXT: return
func.func @casts(%m: memref<4xf32>, %i: index) -> f32 {
  %u = memref.cast %m : memref<4xf32> to memref<*xf32>
  %r = memref.cast %u : memref<*xf32> to memref<?xf32>
  %0 = memref.load %r[%i] : memref<?xf32>
  return %0 : f32
}

// CHECK-LABEL: @reshape_to_listed_sizes
// CHECK-NEXT: %[[FLAT:.*]] = tensor.collapse_shape %arg0 {{\[}}[0, 1]]
// CHECK-NEXT: tensor.expand_shape %[[FLAT]] {{\[}}[0, 1]] output_shape [%arg1, 2] : tensor<?xf32> into tensor<?x2xf32>
func.func @reshape_to_listed_sizes(%t: tensor<?x4xf32>, %n: index) -> tensor<?x2xf32> {
  %c2 = arith.constant 2 : index
  %shape = tensor.from_elements %n, %c2 : tensor<2xindex>
  %0 = tensor.reshape %t(%shape) : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
