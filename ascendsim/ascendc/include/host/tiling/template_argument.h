// A kernel's template arguments, packed into the tiling key. Tiling code packs them here, and projects/surveys.py
// unpacks them. In a kernel the declarations are nothing; for a survey of it they become marks in its text.
#pragma once

#include <cstdint>

#include "graph/c_types.h"

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
// These tie a parameter to a tensor's dtype or format, which only spares the vendor's build some combinations.
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

#if defined(ASCENDSIM_SURVEY)

#define ASCENDC_TPL_ARGS_DECL(type, ...) ascendsim_mark(declare, __VA_ARGS__)
#define ASCENDC_TPL_SEL(...) __VA_ARGS__
#define ASCENDC_TPL_ARGS_SEL(...) ascendsim_mark(select, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, ...) uint(#name, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) plain(#name, 1, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) plain(#name, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) plain(#name, 8, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) plain(#name, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) type(#name, 8, __VA_ARGS__)
#define ASCENDC_TPL_UINT_SEL(name, ...) uint(#name, 0, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL(name, ...) plain(#name, 0, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_SEL(name, ...) plain(#name, 0, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_SEL(name, ...) plain(#name, 0, __VA_ARGS__)
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) plain(#name, 0, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) type(#name, 0, __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) tiling_struct(#__VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) kernel_type(__VA_ARGS__)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) deterministic()

#elif defined(__NPU_ARCH__)

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)

#else

#include <vector>

namespace ascendsim::projects {

// An unsigned parameter is packed as its place among its declared values, and any other as itself.
struct TemplateParameter {
    const char* name;
    uint64_t bits;
    std::vector<uint64_t> declared;  // of an unsigned one: the form, and then its ranges and values
};

uint64_t pack_tiling_key(const std::vector<TemplateParameter>& parameters, std::initializer_list<uint64_t> values);

}  // namespace ascendsim::projects

#define ASCENDC_TPL_ARGS_DECL(type, ...) \
    static const std::vector<::ascendsim::projects::TemplateParameter> g_tilingDeclareParams { __VA_ARGS__ }
#define ASCENDC_TPL_SEL(...)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
    ::ascendsim::projects::TemplateParameter { \
#name, bits, { __VA_ARGS__ }           \
    }
#define ASCENDC_TPL_BOOL_DECL(name, ...)       \
    ::ascendsim::projects::TemplateParameter { \
#name, 1, {}                           \
    }
#define ASCENDC_TPL_DTYPE_DECL(name, ...)      \
    ::ascendsim::projects::TemplateParameter { \
#name, 8, {}                           \
    }
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define GET_TPL_TILING_KEY(...) ::ascendsim::projects::pack_tiling_key(g_tilingDeclareParams, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#endif
