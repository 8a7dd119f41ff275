// RUN: mlirc opt --split-input-file --verify-diagnostics %s

// expected-error@+1 {{'{ float*' is not an LLVM type}}
llvm.func @f(!llvm<"{ float*">)

// -----

func @f(%m: memref<4xf32>) {
  // expected-error@+1 {{asks for a dimension that 'memref<4xf32>' does not have}}
  %n = dim %m, 1 : memref<4xf32>
  return
}

// -----

func @f(%x: i32) {
  // expected-error@+1 {{unknown comparison predicate 'olt'}}
  %less = cmpi "olt", %x, %x : i32
  return
}

// -----

func @f(%x: i32) {
  // expected-error@+1 {{needs one operand}}
  %n = "std.dim"() : () -> index
  return
}
