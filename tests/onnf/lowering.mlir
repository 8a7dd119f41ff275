// RUN: mlirc opt --lower-all-llvm --print-syntax=onnf %s | filecheck %s --check-prefix=OLD
// RUN: mlirc opt --lower-all-llvm --print-syntax=onnf %s | mlirc run - | filecheck %s
// RUN: mlirc opt --lower-all-llvm --print-syntax=onnf %s | mlirc opt | %upstream/mlir-translate --mlir-to-llvmir > /dev/null

// OLD-LABEL: llvm.func @copy(%arg0: !llvm<"{ float*, float*, i64, [1 x i64], [1 x i64] }*">, %arg1: !llvm.i64)
// OLD-NEXT: %0 = llvm.load %arg0 : !llvm<"{ float*, float*, i64, [1 x i64], [1 x i64] }*">
// OLD: llvm.bitcast %{{.*}} : !llvm<"i8*"> to !llvm<"float*">
// OLD: llvm.sext %arg1 : !llvm.i64 to !llvm.i64
// OLD: llvm.call @llvm.memcpy.p0i8.p0i8.i64({{.*}}) -> !llvm.void
func @copy(%source: memref<2xf32>, %bytes: i64) -> memref<2xf32> {
  %copy = alloc() : memref<2xf32>
  "krnl.memcpy"(%copy, %source, %bytes) : (memref<2xf32>, memref<2xf32>, i64) -> ()
  return %copy : memref<2xf32>
}

// A million calls would overflow the stack if each left a descriptor there.
// OLD-LABEL: llvm.func @main
// OLD: llvm.getelementptr %{{.*}}[%{{.*}}] : (!llvm<"float*">, !llvm.i64) -> !llvm<"float*">
// OLD: llvm.store %{{.*}}, %{{.*}} : !llvm<"float*">
// CHECK: 1e+06
func @main() {
  %c0 = constant 0 : index
  %c1 = constant 1 : index
  %count = constant 1000000 : index
  %bytes = constant 8 : i64
  %zero = constant 0.0 : f32
  %one = constant 1.0 : f32
  %m = alloca() : memref<2xf32>
  store %zero, %m[%c1] : memref<2xf32>
  loop.for %i = %c0 to %count step %c1 {
    %copy = call @copy(%m, %bytes) : (memref<2xf32>, i64) -> memref<2xf32>
    %x = load %copy[%c1] : memref<2xf32>
    %y = addf %x, %one : f32
    store %y, %m[%c1] : memref<2xf32>
    dealloc %copy : memref<2xf32>
  }
  %total = load %m[%c1] : memref<2xf32>
  vector.print %total : f32
  return
}
