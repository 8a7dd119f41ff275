// RUN: mlirc opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @constants
func.func @constants() -> (i32, vector<2xi32>, vector<2x2xf32>) {
  // CHECK-DAG: %[[LANE:.*]] = arith.constant 5 : i32
  // CHECK-DAG: %[[ROW:.*]] = arith.constant dense<[3, 4]> : vector<2xi32>
  // CHECK-DAG: %[[SPLAT:.*]] = arith.constant dense<1.500000e+00> : vector<2x2xf32>
  // CHECK: return %[[LANE]], %[[ROW]], %[[SPLAT]]
  %c2 = arith.constant 2 : index
  %x = arith.constant 1.5 : f32
  %flat = arith.constant dense<[1, 2, 3, 4, 5, 6]> : vector<6xi32>
  %rows = vector.shape_cast %flat : vector<6xi32> to vector<3x2xi32>
  %lane = vector.extract %rows[%c2, 0] : i32 from vector<3x2xi32>
  %row = vector.extract %rows[1] : vector<2xi32> from vector<3x2xi32>
  %splat = vector.broadcast %x : f32 to vector<2x2xf32>
  return %lane, %row, %splat : i32, vector<2xi32>, vector<2x2xf32>
}

// CHECK-LABEL: @chains
func.func @chains(%v: vector<2x3x4xf32>, %x: f32) -> (vector<4x2x3xf32>, f32) {
  // CHECK-NEXT: %[[T:.*]] = vector.transpose %arg0, [2, 0, 1]
  // CHECK-NEXT: return %[[T]], %arg1
  %0 = vector.transpose %v, [1, 0, 2] : vector<2x3x4xf32> to vector<3x2x4xf32>
  %1 = vector.transpose %0, [2, 1, 0] : vector<3x2x4xf32> to vector<4x2x3xf32>
  %2 = vector.insert %x, %v[1, 2, 3] : f32 into vector<2x3x4xf32>
  %3 = vector.extract %2[1, 2] : vector<4xf32> from vector<2x3x4xf32>
  %4 = vector.extract %3[3] : f32 from vector<4xf32>
  return %1, %4 : vector<4x2x3xf32>, f32
}

// CHECK-LABEL: @known_masks
func.func @known_masks(%m: memref<6xf32>, %v: vector<4xf32>, %x: f32) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>) {
  %below = arith.constant -1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %beyond = arith.constant 5 : index
  %none = vector.create_mask %below : vector<4xi1>
  %all = vector.create_mask %beyond : vector<4xi1>
  // CHECK-NOT: mask
  // CHECK: vector.load %arg0[%c2]
  %0 = vector.maskedload %m[%c2], %all, %v : memref<6xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%c2], %none, %v : memref<6xf32>, vector<4xi1>, vector<4xf32>
  // CHECK-NEXT: = vector.transfer_read %arg0[%c2], %arg2 {in_bounds = [true]}
  %1 = vector.mask %all { vector.transfer_read %m[%c2], %x : memref<6xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  // CHECK-NEXT: = vector.transfer_read %arg0[%c3], %arg2 :
  %2 = vector.transfer_read %m[%c3], %x : memref<6xf32>, vector<4xf32>
  return %0, %1, %2 : vector<4xf32>, vector<4xf32>, vector<4xf32>
}
