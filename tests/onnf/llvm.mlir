// RUN: mlirc opt %s | filecheck %s --check-prefix=NEW
// RUN: mlirc opt %s | %upstream/mlir-translate --mlir-to-llvmir > /dev/null

// NEW: llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @printf(!llvm<"i8*">, ...) -> !llvm.i32
llvm.func @llvm.memcpy.p0i8.p0i8.i64(!llvm<"i8*">, !llvm<"i8*">, !llvm.i64, !llvm.i1)

// NEW: llvm.func @f(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: vector<2xf64>, %arg3: !llvm.struct<packed (i8, ptr<1>)>)
llvm.func @f(%s: !llvm<"{ i64, [2 x float] }*">, %g: !llvm<"float (float)*">, %v: !llvm<"<2 x double>">,
             %packed: !llvm<"<{ i8, half addrspace(1)* }>">) {
  %zero = llvm.mlir.constant(0 : index) : !llvm.i64
  %one = llvm.mlir.constant(1 : i32) : !llvm.i32
  // NEW: llvm.getelementptr %arg0[%0, 1, 0] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i64, array<2 x f32>)>
  %p = llvm.getelementptr %s[%zero, %one, %zero]
    : (!llvm<"{ i64, [2 x float] }*">, !llvm.i64, !llvm.i32, !llvm.i64) -> !llvm<"float*">
  // NEW: llvm.load %{{.*}} : !llvm.ptr -> f32
  // NEW: llvm.call %arg1(%{{.*}}) : !llvm.ptr, (f32) -> f32
  // NEW: llvm.store %{{.*}} : f32, !llvm.ptr
  %x = llvm.load %p : !llvm<"float*">
  %y = llvm.call %g(%x) : (!llvm.float) -> !llvm.float
  llvm.store %y, %p : !llvm<"float*">
  // NEW: llvm.shufflevector %arg2, %arg2 [1, 2] : vector<2xf64>
  %w = llvm.shufflevector %v, %v [1 : i32, 2 : i32] : !llvm<"<2 x double>">, !llvm<"<2 x double>">
  // NEW: llvm.mlir.zero : !llvm.ptr
  // NEW: llvm.bitcast %0 : i64 to i64
  // NEW: {{^ *}}llvm.call @llvm.memcpy.p0.p0.i64({{.*}}) : (!llvm.ptr, !llvm.ptr, i64, i1) -> ()
  %null = llvm.mlir.null : !llvm<"i8*">
  %size = llvm.sext %zero : !llvm.i64 to !llvm.i64
  %false = llvm.mlir.constant(0 : i1) : !llvm.i1
  %nothing = llvm.call @llvm.memcpy.p0i8.p0i8.i64(%null, %null, %size, %false)
    : (!llvm<"i8*">, !llvm<"i8*">, !llvm.i64, !llvm.i1) -> !llvm.void
  llvm.return
}
