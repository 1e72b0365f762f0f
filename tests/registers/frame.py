"""A kernel around a register function, which has its input at `x` in the UB and leaves its output at `y`."""

import numpy as np

from ascendsim import lang

A5 = "Ascend950PR_9589"
BODY = """
    TPipe pipe;
    TBuf<> xBuf, yBuf, tmpBuf;
    pipe.InitBuffer(xBuf, inBytes);
    pipe.InitBuffer(yBuf, outBytes);
    pipe.InitBuffer(tmpBuf, 512);
    DataCopy(xBuf.Get<uint8_t>(), Global(input), inBytes);
    Order<HardEvent::MTE2_V>();
    asc_vf_call<Function>((__ubuf__ float*)xBuf.Get<float>().GetPhyAddr(),
                          (__ubuf__ float*)yBuf.Get<float>().GetPhyAddr(),
                          (__ubuf__ float*)tmpBuf.Get<float>().GetPhyAddr(), which);
    Order<HardEvent::V_MTE3>();
    DataCopy(Global(output), yBuf.Get<uint8_t>(), outBytes);
"""


def framed(cpp, bodies, before="", **options):
    """One kernel for several function bodies, as a function of a body's name, its input and its output's size."""
    branches = "".join(f"if (which == {number}) {{\n{body}\n}}\n" for number, body in enumerate(bodies.values()))
    function = f"""using namespace AscendC::Reg;
{before}
__simd_vf__ inline void Function(__ubuf__ float* x, __ubuf__ float* y, __ubuf__ float* tmp, int which) {{
RegTensor<float> a, b, c;
MaskReg all = CreateMask<float>();
{branches}}}
"""
    kernel = cpp(
        "GM_ADDR input, GM_ADDR output, uint32_t inBytes, uint32_t outBytes, int which", BODY, function, **options
    )

    def launch(name, x, count=64, **settings):
        output, which = lang.Output(count, np.float32), list(bodies).index(name)
        return lang.launch(kernel, 1, x, output, x.nbytes, 4 * count, which, chip=A5, **settings)

    return launch
