// The table of code-generator helpers. Most come from the C compiler's own library, which hides them from `dlsym`.
#include "runtime.h"

#define EVERYWHERE(X)                                                                               \
    X(extendhfsf2) X(extendhfdf2) X(truncsfhf2) X(truncdfhf2) X(truncsfbf2) X(truncdfbf2)           \
    X(powisf2) X(powidf2) X(divti3) X(udivti3) X(modti3) X(umodti3) X(multi3) X(ashlti3) X(ashrti3) \
    X(lshrti3) X(fixsfti) X(fixdfti) X(fixunssfti) X(fixunsdfti) X(floattisf) X(floattidf)          \
    X(floatuntisf) X(floatuntidf)

#ifdef __linux__
#define F128(X)                                                                                          \
    X(addtf3) X(subtf3) X(multf3) X(divtf3) X(powitf2) X(eqtf2) X(netf2) X(lttf2) X(letf2) X(gttf2)      \
    X(getf2) X(unordtf2) X(extendsftf2) X(extenddftf2) X(trunctfsf2) X(trunctfdf2) X(fixtfsi) X(fixtfdi) \
    X(fixtfti) X(fixunstfsi) X(fixunstfdi) X(fixunstfti) X(floatsitf) X(floatditf) X(floattitf)          \
    X(floatunsitf) X(floatunditf) X(floatuntitf)
#else
#define F128(X)
#endif

#if defined(__linux__) && defined(__x86_64__)
#define F80(X) X(powixf2) X(extendxftf2) X(trunctfxf2) X(fixxfti) X(fixunsxfti) X(floattixf) X(floatuntixf)
#else
#define F80(X)
#endif

#define DECLARE(name) void __##name(void);
#define ROW(name) {"__" #name, __##name},

EVERYWHERE(DECLARE) F128(DECLARE) F80(DECLARE)

const mlirc_symbol mlirc_libcalls[] = {EVERYWHERE(ROW) F128(ROW) F80(ROW){NULL, NULL}};
