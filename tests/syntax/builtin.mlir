// RUN: mlirc opt %s --allow-unregistered-dialect --verify-roundtrip | filecheck %s
// RUN: diff <(mlirc opt %s --allow-unregistered-dialect) <(%upstream/mlir-opt %s --allow-unregistered-dialect)
// RUN: diff <(mlirc opt %s --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-local-scope) <(%upstream/mlir-opt %s --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-local-scope)

!row = memref<8xf32, strided<[?], offset: 4>, 1>

// CHECK: #map = affine_map<(d0, d1)[s0] -> (d0 * 3 + d1 - s0, d1 mod 4)>
// CHECK: #set = affine_set<(d0) : (-d0 + 9 >= 0, d0 mod 2 == 0)>
"x.maps"() {
  a = affine_map<(i, j)[n] -> (i + 2 * i + j - n, j - (j floordiv 4) * 4)>,
  b = affine_set<(i) : (i <= 9, i mod 2 == 0)>
} : () -> ()

// CHECK: -> (tensor<0x4x?xsi7>, vector<2x[4]xbf16>, memref<8xf32, strided<[?], offset: 4>, 1>, tuple<complex<f64>, none>, (index) -> (() -> ()), !x.opaque<"a>b">)
%types:6 = "x.types"() : () -> (tensor<0x4x?xsi7>, vector<2x[4]xbf16>, !row, tuple<complex<f64>, none>, (index) -> (() -> ()), !x<opaque<"a>b">>)

// CHECK: {a = dense<[(1,2), (3,-4)]> : tensor<2xcomplex<i8>>, b = dense<true> : vector<3xi1>, c = dense<[1, 2]> : tensor<2xi16>, d = dense<["x", "y"]> : tensor<2x!x.string>, e = sparse<{{\[\[}}0, 1], [2, 0]], [5, 6]> : tensor<3x2xi32>, f = array<f32: 1.000000e+00, -2.500000e+00>}
"x.elements"() {
  a = dense<[(1, 2), (3, -4)]> : tensor<2xcomplex<i8>>,
  b = dense<[true, true, true]> : vector<3xi1>,
  c = dense<"0x01000200"> : tensor<2xi16>,
  d = dense<["x", "y"]> : tensor<2x!x.string>,
  e = sparse<[[0, 1], [2, 0]], [5, 6]> : tensor<3x2xi32>,
  f = array<f32: 1.0, -2.5>
} : () -> () loc(fused["here", "there":1:2 to :9])

// CHECK: {flag, "needs quotes" = "caf\C3\A9\0A", refs = [@a::@"b c", distinct[0]<>, distinct[0]<>, 7, 7 : i8], weights = dense_resource<w> : tensor<1xi32>}
"x.others"() {
  "needs quotes" = "café\n",
  flag,
  refs = [@a::@"b c", distinct[5]<>, distinct[5]<>, 7, 7 : i8],
  weights = dense_resource<w> : tensor<1xi32>
} : () -> () loc(#later)

"x.blocks"() ({
  "x.jump"(%types#1)[^end, ^end] : (vector<2x[4]xbf16>) -> ()
// CHECK: ^bb1:  // no predecessors
^dead:
  "x.jump"()[^end] : () -> ()
// CHECK: ^bb2:  // 3 preds: ^bb0, ^bb0, ^bb1
^end:
  "x.stop"() : () -> ()
}) : () -> ()

#later = loc(callsite("f" at "g.py":3:4))

func.func private @the_brace_below_is_no_body()

// CHECK: w: "0x040000002A000000"
{-# dialect_resources: { builtin: { w: "0x040000002A000000" } } #-}
