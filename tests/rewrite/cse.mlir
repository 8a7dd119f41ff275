// RUN: mlirc opt %s --pass-pipeline='builtin.module(func.func(cse))' | filecheck %s
// RUN: diff <(mlirc opt %s -cse) <(%upstream/mlir-opt %s -cse)

// CHECK-LABEL: @dominance
func.func @dominance(%a: i32, %b: i32, %c: i1) -> i32 {
  // CHECK-NEXT: %0 = arith.addi
  %0 = arith.addi %a, %b : i32
  cf.cond_br %c, ^left, ^right
^left:
  // CHECK: arith.muli %0, %0
  %1 = arith.addi %b, %a : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
^right:
  // CHECK: arith.muli %0, %0
  %3 = arith.muli %0, %0 : i32
  return %3 : i32
}

// CHECK-LABEL: @reads
func.func @reads(%m: memref<f32>, %n: memref<f32>) -> (f32, f32, f32) {
  %0 = memref.load %m[] : memref<f32>
  %1 = memref.load %m[] : memref<f32>
  memref.store %1, %n[] : memref<f32>
  %2 = memref.load %m[] : memref<f32>
  // CHECK: return %0, %0, %1
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @allocations
func.func @allocations() -> (memref<f32>, memref<f32>) {
  %0 = memref.alloc() : memref<f32>
  %1 = memref.alloc() : memref<f32>
  // CHECK: return %alloc, %alloc_0
  return %0, %1 : memref<f32>, memref<f32>
}
