// libclc's copies call its own work-item functions, and take their events through a generic pointer.
// Here each work-item has done its share when it goes on.
__attribute__((always_inline)) static event_t __same_event(event_t __event) { return __event; }
#define __COPY(to, from, count, to_step, from_step, event) ({ \
  __typeof__(&*(to)) __to = (to); \
  __typeof__(&*(from)) __from = (from); \
  size_t __count = (count), __to_step = (to_step), __from_step = (from_step); \
  size_t __at = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0); \
  for (; __at < __count; __at += get_local_size(0) * get_local_size(1) * get_local_size(2)) \
    __to[__at * __to_step] = __from[__at * __from_step]; \
  __same_event(event); })
__attribute__((overloadable)) static size_t __step(const __global void *__pointer, size_t __stride) { return __stride; }
__attribute__((overloadable)) static size_t __step(const __local void *__pointer, size_t __stride) { return 1; }
#define async_work_group_copy(to, from, count, event) __COPY(to, from, count, 1, 1, event)
#define async_work_group_strided_copy(to, from, count, stride, event) ({ \
  size_t __stride = (stride); \
  __COPY(to, from, count, __step((__typeof__(&*(to)))0, __stride), __step((__typeof__(&*(from)))0, __stride), event); })
#define wait_group_events(count, events) ((void)(count), (void)(events), barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE))
