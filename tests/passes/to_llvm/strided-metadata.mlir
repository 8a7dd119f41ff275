// RUN: mlirc opt --expand-strided-metadata %s | filecheck %s

// Two slices become one reinterpretation of the allocation.
// CHECK-LABEL: @twice
// CHECK: %[[BASE:[a-z_]+]], {{.*}} = memref.extract_strided_metadata %arg0
// CHECK-NOT: memref.subview
// CHECK: memref.reinterpret_cast %[[BASE]] to offset: [%{{.*}}], sizes: [2], strides: [2] : memref<f32> to
// CHECK-NEXT: return
func.func @twice(%m: memref<8x8xf32>, %i: index) -> memref<2xf32, strided<[2], offset: ?>> {
  %row = memref.subview %m[%i, 0] [1, 8] [1, 1] : memref<8x8xf32> to memref<8xf32, strided<[1], offset: ?>>
  %odd = memref.subview %row[1] [2] [2] : memref<8xf32, strided<[1], offset: ?>> to memref<2xf32, strided<[2], offset: ?>>
  return %odd : memref<2xf32, strided<[2], offset: ?>>
}

// CHECK-LABEL: @offset
// CHECK-NEXT: %[[OFFSET:.*]] = arith.constant 19 : index
// CHECK-NEXT: return %[[OFFSET]]
func.func @offset(%m: memref<8x8xf32>) -> index {
  %one = memref.subview %m[2, 3] [1, 1] [1, 1] : memref<8x8xf32> to memref<f32, strided<[], offset: 19>>
  %base, %offset = memref.extract_strided_metadata %one : memref<f32, strided<[], offset: 19>> -> memref<f32>, index
  return %offset : index
}
