// ACL, and launches from a program. Python owns the device's memory.
#include "acl/acl.h"

#include <cstdio>
#include <cstdlib>
#include <functional>

#include "ascendsim/floats.h"
#include "ascendsim/host.h"
#include "block.h"

using namespace ascendsim;

namespace {

struct Task {
    std::string name;
    std::function<aclError()> run;
};
using Graph = std::vector<Task>;

Graph* capturing;

aclError submit(Task task) {
    if (!capturing) return task.run();
    capturing->push_back(std::move(task));
    return ACL_SUCCESS;
}

aclError status_of(bool is_done) { return is_done ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; }

template <class T, class U>
aclError give(T* place, U value) {
    if (place) *place = value;
    return status_of(place);
}

// Streams, events and contexts hold nothing, but a program may expect them to differ.
void* new_handle() {
    static uintptr_t last;
    return reinterpret_cast<void*>(++last);
}

aclError allocate(const Frame* frame, void** pointer, size_t bytes) {
    if (!pointer || bytes == 0) return ACL_ERROR_INVALID_PARAM;
    *pointer = reinterpret_cast<void*>(ask_program(Request::ALLOCATE, host_site(frame), bytes, false));
    return *pointer ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}

Task copying(const Frame* frame, void* target, size_t room, const void* source, size_t bytes) {
    return {"aclrtMemcpyAsync", [=, site = host_site(frame)] {
                return status_of(ask_program(Request::COPY, site, word(target), word(source), bytes, room));
            }};
}

Task filling(const Frame* frame, void* target, size_t room, int32_t byte, size_t bytes) {
    return {"aclrtMemsetAsync", [=, site = host_site(frame)] {
                return status_of(ask_program(Request::FILL, site, word(target), byte, bytes, room));
            }};
}

}  // namespace

void ascendsim::launch(const char* name, Word blocks, bool auto_sync, void (*entry)(void*), const void* closure,
                       size_t size) {
    if (running) fault("launches a kernel from within one");
    submit({name, [=, copy = std::string(static_cast<const char*>(closure), size), site = host_site(ASCENDSIM_FRAME)] {
                Start start = {word(name), blocks, auto_sync, word(entry), word(copy.data()), static_cast<Word>(size)};
                std::fflush(stdout);
                ask_program(Request::LAUNCH, site, word(&start));
                return ACL_SUCCESS;
            }});
}

extern "C" {

aclError aclInit(const char*) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }
const char* aclGetRecentErrMsg() {
    return aclrtSynchronizeDevice() ? "a kernel has halted: see ascendsim's findings" : nullptr;
}
float aclFloat16ToFloat(aclFloat16 value) { return __builtin_bit_cast(half, value); }
aclFloat16 aclFloatToFloat16(float value) { return __builtin_bit_cast(aclFloat16, half(value)); }

aclError aclrtSetDevice(int32_t) { return ACL_SUCCESS; }
aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }
aclError aclrtResetDeviceForce(int32_t) { return ACL_SUCCESS; }
aclError aclrtGetDevice(int32_t* device) { return give(device, 0); }
aclError aclrtGetDeviceCount(uint32_t* count) { return give(count, 1); }
aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
    return give(value, attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? chip().cores : (chip().cores + 1) / 2);
}
aclError aclrtGetRunMode(aclrtRunMode* mode) { return give(mode, ACL_HOST); }
const char* aclrtGetSocName() { return chip().name; }
aclError aclrtSynchronizeDevice() {
    return ask_program(Request::HAS_HALTED, nullptr) ? ACL_ERROR_RT_VECTOR_CORE_EXCEPTION : ACL_SUCCESS;
}

aclError aclrtCreateContext(aclrtContext* context, int32_t) { return give(context, new_handle()); }
aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }

aclError aclrtCreateStream(aclrtStream* stream) { return give(stream, new_handle()); }
aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }
aclError aclrtDestroyStreamForce(aclrtStream) { return ACL_SUCCESS; }
aclError aclrtGetLastError(aclrtLastErrLevel) { return aclrtSynchronizeDevice(); }
aclError aclrtSynchronizeStream(aclrtStream) { return aclrtSynchronizeDevice(); }
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream, int32_t) { return aclrtSynchronizeDevice(); }

aclError aclrtCreateEvent(aclrtEvent* event) { return give(event, new_handle()); }
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtDestroyEvent(aclrtEvent) { return ACL_SUCCESS; }
aclError aclrtRecordEvent(aclrtEvent, aclrtStream) { return ACL_SUCCESS; }
aclError aclrtStreamWaitEvent(aclrtStream, aclrtEvent) { return ACL_SUCCESS; }
aclError aclrtSynchronizeEvent(aclrtEvent) { return aclrtSynchronizeDevice(); }

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy) {
    return allocate(ASCENDSIM_FRAME, pointer, bytes);
}
aclError aclrtMallocAlign32(void** pointer, size_t bytes, aclrtMemMallocPolicy) {
    return allocate(ASCENDSIM_FRAME, pointer, bytes);
}
aclError aclrtFree(void* pointer) {
    return status_of(pointer && ask_program(Request::RELEASE, host_site(ASCENDSIM_FRAME), word(pointer)));
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
    if (!pointer || bytes == 0) return ACL_ERROR_INVALID_PARAM;
    return (*pointer = std::calloc(bytes, 1)) ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}
aclError aclrtFreeHost(void* pointer) {
    std::free(pointer);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* target, size_t room, const void* source, size_t bytes, aclrtMemcpyKind) {
    return copying(ASCENDSIM_FRAME, target, room, source, bytes).run();
}
aclError aclrtMemcpyAsync(void* target, size_t room, const void* source, size_t bytes, aclrtMemcpyKind, aclrtStream) {
    return submit(copying(ASCENDSIM_FRAME, target, room, source, bytes));
}
aclError aclrtMemset(void* target, size_t room, int32_t byte, size_t bytes) {
    return filling(ASCENDSIM_FRAME, target, room, byte, bytes).run();
}
aclError aclrtMemsetAsync(void* target, size_t room, int32_t byte, size_t bytes, aclrtStream) {
    return submit(filling(ASCENDSIM_FRAME, target, room, byte, bytes));
}

aclError aclmdlRICaptureBegin(aclrtStream, aclmdlRICaptureMode) {
    return status_of(!capturing && (capturing = new Graph));
}
aclError aclmdlRICaptureEnd(aclrtStream, aclmdlRI* graph) {
    return capturing ? give(graph, std::exchange(capturing, nullptr)) : ACL_ERROR_INVALID_PARAM;
}

aclError aclmdlRIExecuteAsync(aclmdlRI graph, aclrtStream) {
    if (!graph) return ACL_ERROR_INVALID_PARAM;
    for (const Task& task : *static_cast<Graph*>(graph)) {
        if (aclError error = task.run()) return error;
    }
    return ACL_SUCCESS;
}

// The file lists the tasks' names, and is not in the vendor's format.
aclError aclmdlRIDebugJsonPrint(aclmdlRI graph, const char* path, uint32_t) {
    std::FILE* file = graph && path ? std::fopen(path, "w") : nullptr;
    if (!file) return ACL_ERROR_INVALID_PARAM;
    std::string names;
    for (const Task& task : *static_cast<Graph*>(graph)) names += (names.empty() ? "\"" : ", \"") + task.name + '"';
    std::fprintf(file, "[%s]\n", names.c_str());
    return status_of(std::fclose(file) == 0);
}

aclError aclmdlRIDestroy(aclmdlRI graph) {
    delete static_cast<Graph*>(graph);
    return ACL_SUCCESS;
}

}  // extern "C"
