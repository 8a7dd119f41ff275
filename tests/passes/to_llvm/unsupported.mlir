// RUN: mlirc opt --lower-all-llvm --split-input-file --verify-diagnostics %s

// expected-error@+1 {{a bare pointer needs a static shape and layout, which 'memref<?xf32>' lacks}}
func.func private @dynamic(memref<?xf32>) attributes {llvm.bareptr}

// -----

// expected-error@+1 {{a bare pointer needs a static shape and layout, which 'memref<*xf32>' lacks}}
func.func private @unranked() -> memref<*xf32> attributes {llvm.bareptr}

// -----

// expected-error@+1 {{LLVM has no type for 'tensor<2xf32>'}}
func.func private @values(tensor<2xf32>)

// -----

// expected-error@+1 {{is not strided}}
func.func private @tiled(memref<8xf32, affine_map<(i) -> (i floordiv 2, i mod 2)>>)

// -----

func.func @tiny(%x: f8E5M2) -> f8E5M2 {
  // expected-error@+1 {{LLVM has no arithmetic on 'f8E5M2'}}
  %y = arith.addf %x, %x : f8E5M2
  return %y : f8E5M2
}

// -----

func.func @left(%m: memref<2xf32>, %x: f32) {
  // expected-error@+1 {{'linalg.fill' op cannot be lowered to the llvm dialect}}
  linalg.fill ins(%x : f32) outs(%m : memref<2xf32>)
  return
}
