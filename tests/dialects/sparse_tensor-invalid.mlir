// RUN: mlirc opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{before a singleton level}}
#a = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : singleton) }>

// -----

// expected-error @+1 {{cannot invert}}
#a = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, i : compressed) }>

// -----

// expected-error @+1 {{widths}}
#a = #sparse_tensor.encoding<{ map = (i) -> (i : compressed), crdWidth = 12 }>

// -----

#a = #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>
// expected-error @+1 {{the encoding has 1 dimensions, the tensor 2}}
func.func private @rank(tensor<2x2xf32, #a>)

// -----

!vector = tensor<8xf32, #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>>
func.func @level(%v: !vector) {
  // expected-error @+1 {{level 1 is out of bounds}}
  %0 = sparse_tensor.positions %v {level = 1 : index} : !vector to memref<?xindex>
  return
}

// -----

!vector = tensor<8xf32, #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>>
func.func @arrays(%positions: tensor<2xindex>, %values: tensor<3xf32>) {
  // expected-error @+1 {{do not match the storage}}
  %0 = sparse_tensor.assemble (%positions), %values : (tensor<2xindex>), tensor<3xf32> to !vector
  return
}
