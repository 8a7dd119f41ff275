// RUN: mlirc opt %s --split-input-file --verify-diagnostics --convert-vector-to-llvm | filecheck %s

// CHECK-LABEL: @kernel
func.func @kernel(%m: memref<?x?xf32>, %i: index, %x: f32) -> f32 {
  // CHECK: llvm.load %{{.*}} {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
  %v = vector.load %m[%i, %i] : memref<?x?xf32>, vector<8xf32>
  // CHECK: llvm.intr.smax
  // CHECK: llvm.intr.smin
  // CHECK: llvm.icmp "sgt" {{.*}} : vector<8xi32>
  %mask = vector.create_mask %i : vector<8xi1>
  // CHECK: llvm.intr.masked.store
  vector.maskedstore %m[%i, %i], %mask, %v : memref<?x?xf32>, vector<8xi1>, vector<8xf32>
  // CHECK: llvm.intr.vector.reduce.fadd{{.*}}fastmath<reassoc>
  %sum = vector.reduction <add>, %v, %x fastmath<reassoc> : vector<8xf32> into f32
  return %sum : f32
}

// -----

// CHECK-LABEL: @scalable_row
func.func @scalable_row(%m: memref<?xf32>, %i: index, %x: f32) -> vector<[4]xf32> {
  // CHECK: llvm.intr.stepvector : vector<[4]xi32>
  // CHECK: llvm.intr.masked.load
  %v = vector.transfer_read %m[%i], %x : memref<?xf32>, vector<[4]xf32>
  return %v : vector<[4]xf32>
}

// -----

func.func @scalable_transpose(%v: vector<2x[4]xf32>) {
  // expected-error @+1 {{only the last dimension of 'vector<[4]x2xf32>' may be scalable}}
  %0 = vector.transpose %v, [1, 0] : vector<2x[4]xf32> to vector<[4]x2xf32>
  return
}

// -----

func.func @padded_view(%m: memref<2x3xf32>) -> memref<2xvector<3xf32>> {
  // expected-error @+1 {{is not laid out in memory as its elements are}}
  %0 = vector.type_cast %m : memref<2x3xf32> to memref<2xvector<3xf32>>
  return %0 : memref<2xvector<3xf32>>
}
