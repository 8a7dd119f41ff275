// RUN: mlirc opt --verify-roundtrip %s > /dev/null
// RUN: diff <(mlirc opt %s) <(%upstream/mlir-opt %s)
// RUN: diff <(mlirc opt --mlir-print-op-generic %s | %upstream/mlir-opt) <(%upstream/mlir-opt %s)

#file = #llvm.di_file<"a.c" in "/src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, producer = "cc", isOptimized = false, emissionKind = Full, nameTableKind = None>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#pointer = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #int, sizeInBits = 0, dwarfAddressSpace = 0>
#range = #llvm.di_subrange<count = 4 : i64, lowerBound = #llvm.di_expression<[DW_OP_push_object_address, DW_OP_plus_uconst(8)]>>
#array = #llvm.di_composite_type<tag = DW_TAG_array_type, baseType = #int, flags = "Vector|Public", dataLocation = <[DW_OP_deref]>, elements = #range, #pointer>
#hidden = #llvm.di_composite_type<name = "hidden", flags = Private>
#open = #llvm.di_composite_type<name = "open", flags = Public>
#signature = #llvm.di_subroutine_type<callingConvention = DW_CC_normal, types = #llvm.di_null_type, #array, #hidden, #open>
#function = #llvm.di_subprogram<compileUnit = #unit, scope = #file, name = "f", line = 3, subprogramFlags = "Optimized|Definition", type = #signature, annotations = #llvm.di_annotation<name = "a", value = "b">>
#block = #llvm.di_lexical_block<scope = #function, column = 2>
#variable = #llvm.di_local_variable<scope = #block, name = "x", arg = 1, type = #int, flags = Artificial>
#global = #llvm.di_global_variable<scope = #unit, name = "g", file = #file, line = 0, type = #int, isDefined = true>

llvm.mlir.global @g() {dbg_exprs = [#llvm.di_global_variable_expression<var = #global, expr = <>>]} : i32

llvm.func @f(%x: i32, %p: !llvm.ptr) {
  llvm.intr.dbg.value #variable = %x : i32
  llvm.intr.dbg.declare #variable #llvm.di_expression<[DW_OP_LLVM_convert(16, DW_ATE_signed)]> = %p : !llvm.ptr
  llvm.intr.dbg.label #llvm.di_label<scope = #block, name = "here">
  llvm.return
}
