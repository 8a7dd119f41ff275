// RUN: mlirc opt %s --split-input-file --verify-diagnostics

func.func @loaded_index(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    %0 = affine.load %m[%i] : memref<4xindex>
    // expected-error @+1 {{cannot be used as a dimension id}}
    %1 = affine.load %m[%0] : memref<4xindex>
  }
  return
}

// -----

func.func @variable_as_symbol() {
  affine.for %i = 0 to 4 {
    // expected-error @+1 {{cannot be used as a symbol}}
    affine.for %j = 0 to %i {}
  }
  return
}

// -----

func.func @unmarked_minimum(%n: index) {
  // expected-error @+1 {{requires the 'min' prefix}}
  affine.for %i = 0 to affine_map<()[n] -> (n, 4)>()[%n] {}
  return
}
