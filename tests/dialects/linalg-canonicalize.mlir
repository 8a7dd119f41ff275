// RUN: mlirc opt %s --canonicalize --mlir-print-local-scope | filecheck %s

!vector = tensor<4xf32>
!open = tensor<?xf32>
#same = affine_map<(i) -> (i)>

// CHECK-LABEL: @idle_operands
// CHECK: %0 = linalg.generic {{.*}} ins(%arg0 : tensor<4xf32>) outs(%arg1 : tensor<4xf32>)
// CHECK: arith.mulf %in, %in
// CHECK-NOT: arith.addf
func.func @idle_operands(%a: !vector, %b: !vector) -> !vector {
  %0:2 = linalg.generic {indexing_maps = [#same, #same, #same, #same, #same], iterator_types = ["parallel"]}
      ins(%a, %b, %a : !vector, !vector, !vector) outs(%a, %b : !vector, !vector) {
  ^bb0(%x: f32, %unread: f32, %again: f32, %dead: f32, %out: f32):
    %sum = arith.addf %x, %x : f32
    %square = arith.mulf %x, %again : f32
    linalg.yield %sum, %square : f32, f32
  } -> (!vector, !vector)
  return %0#1 : !vector
}

// An unread input stays if it alone gives the length of a loop.
// CHECK-LABEL: @counts_elements
// CHECK: ins(%arg0
func.func @counts_elements(%a: !open, %start: tensor<f32>, %one: f32) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [#same, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%a : !open) outs(%start : tensor<f32>) {
  ^bb0(%unread: f32, %count: f32):
    %next = arith.addf %count, %one : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @copies
// CHECK-NEXT: linalg.copy ins(%arg2 : memref<4xf32>) outs(%arg3
// CHECK-NEXT: return %arg0
func.func @copies(%a: tensor<2x3xf32>, %t: tensor<3x2xf32>, %m: memref<4xf32>, %n: memref<4xf32>) -> tensor<2x3xf32> {
  linalg.copy ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  linalg.copy ins(%m : memref<4xf32>) outs(%n : memref<4xf32>)
  %0 = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%t : tensor<3x2xf32>) permutation = [1, 0]
  %1 = linalg.transpose ins(%0 : tensor<3x2xf32>) outs(%a : tensor<2x3xf32>) permutation = [1, 0]
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @static_sizes
// CHECK: linalg.add ins(%arg0, %{{.*}} : tensor<4xf32>, tensor<4xf32>) outs(%{{.*}} : tensor<4xf32>)
func.func @static_sizes(%a: !vector, %b: !open) -> !open {
  %hidden = tensor.cast %a : !vector to !open
  %0 = linalg.add ins(%hidden, %b : !open, !open) outs(%b : !open) -> !open
  return %0 : !open
}

// CHECK-LABEL: @sizes_that_differ
// CHECK: linalg.add ins(%{{.*}} : tensor<?xf32>, tensor<?xf32>)
func.func @sizes_that_differ(%a: !vector, %b: tensor<5xf32>) -> !open {
  %x = tensor.cast %a : !vector to !open
  %y = tensor.cast %b : tensor<5xf32> to !open
  %0 = linalg.add ins(%x, %y : !open, !open) outs(%x : !open) -> !open
  return %0 : !open
}
