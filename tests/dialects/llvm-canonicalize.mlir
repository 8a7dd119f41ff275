// RUN: mlirc opt --canonicalize %s | filecheck %s

!inner = !llvm.array<2 x i32>
!outer = !llvm.struct<(i32, !inner)>

// CHECK-LABEL: @members
// CHECK-DAG: %[[PART:.*]] = llvm.extractvalue %arg1[0] : !llvm.array<2 x i32>
// CHECK-DAG: %[[UNSET:.*]] = llvm.mlir.poison : i32
// CHECK-DAG: %[[MIXED:.*]] = llvm.extractvalue %{{.*}}[1] : !llvm.struct
// CHECK: return %arg0, %[[PART]], %[[UNSET]], %[[MIXED]]
func.func @members(%x: i32, %a: !inner) -> (i32, i32, i32, !inner) {
  %0 = llvm.mlir.poison : !outer
  %1 = llvm.insertvalue %a, %0[1] : !outer
  %2 = llvm.insertvalue %x, %1[1, 1] : !outer
  %3 = llvm.extractvalue %2[1, 1] : !outer
  %4 = llvm.extractvalue %2[1, 0] : !outer
  %5 = llvm.extractvalue %2[0] : !outer
  %6 = llvm.extractvalue %2[1] : !outer
  return %3, %4, %5, %6 : i32, i32, i32, !inner
}

// CHECK-LABEL: @round_trips
// CHECK-NEXT: %[[NEXT:.*]] = llvm.getelementptr %arg1[1]
// CHECK-NEXT: return %arg0, %[[NEXT]]
func.func @round_trips(%x: i32, %p: !llvm.ptr) -> (i32, !llvm.ptr) {
  %0 = llvm.bitcast %x : i32 to f32
  %1 = llvm.bitcast %0 : f32 to i32
  %zero = llvm.mlir.constant(0 : i64) : i64
  %2 = llvm.getelementptr %p[%zero] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %3 = llvm.getelementptr %2[1] : (!llvm.ptr) -> !llvm.ptr, f32
  return %1, %3 : i32, !llvm.ptr
}
