// RUN: mlirc opt %s --split-input-file --verify-diagnostics

func.func @f(%v: vector<3xf32>) {
  // expected-error @+1 {{cannot stretch}}
  %0 = vector.broadcast %v : vector<3xf32> to vector<3x4xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>) {
  // expected-error @+1 {{position #1 to be below 3}}
  %0 = vector.extract %v[3] : f32 from vector<3xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>) {
  // expected-error @+1 {{cannot combine values of type 'f32' with 'xor'}}
  %0 = vector.reduction <xor>, %v : vector<3xf32> into f32
  return
}

// -----

func.func @f(%v: vector<3xf32>) {
  // expected-error @+1 {{mask index out of range}}
  %0 = vector.shuffle %v, %v [6] : vector<3xf32>, vector<3xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>, %on: vector<3xi1>) {
  // expected-error @+1 {{cannot mask 'arith.addf'}}
  %0 = vector.mask %on { arith.addf %v, %v : vector<3xf32> } : vector<3xi1> -> vector<3xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32, strided<[2]>>, %i: index) {
  // expected-error @+1 {{must have unit stride}}
  %0 = vector.load %m[%i] : memref<8xf32, strided<[2]>>, vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index, %x: f32) {
  // expected-error @+1 {{expected a permutation_map}}
  %0 = vector.transfer_read %m[%i], %x : memref<8xf32>, vector<2x2xf32>
  return
}
