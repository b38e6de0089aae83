// Compare-and-exchange where other work-items may see the expected value, which must then be written
// only on failure. These take the strongest order and scope, whatever they are asked.

#pragma types int uint long ulong float double
bool atomic_compare_exchange_strong(volatile SHARED_SPACE atomic_T *object, SPACE T *expected, T desired) {
    T seen = *expected;
    if (atomic_compare_exchange_strong_explicit(object, &seen, desired, memory_order_seq_cst, memory_order_seq_cst,
                                                memory_scope_all_svm_devices))
        return true;
    *expected = seen;
    return false;
}

bool atomic_compare_exchange_weak(volatile SHARED_SPACE atomic_T *object, SPACE T *expected, T desired) {
    return atomic_compare_exchange_strong(object, expected, desired);
}

bool atomic_compare_exchange_strong_explicit(volatile SHARED_SPACE atomic_T *object, SPACE T *expected, T desired,
                                             memory_order success, memory_order failure) {
    return atomic_compare_exchange_strong(object, expected, desired);
}

bool atomic_compare_exchange_weak_explicit(volatile SHARED_SPACE atomic_T *object, SPACE T *expected, T desired,
                                           memory_order success, memory_order failure) {
    return atomic_compare_exchange_strong(object, expected, desired);
}

bool atomic_compare_exchange_strong_explicit(volatile SHARED_SPACE atomic_T *object, SPACE T *expected, T desired,
                                             memory_order success, memory_order failure, memory_scope scope) {
    return atomic_compare_exchange_strong(object, expected, desired);
}

bool atomic_compare_exchange_weak_explicit(volatile SHARED_SPACE atomic_T *object, SPACE T *expected, T desired,
                                           memory_order success, memory_order failure, memory_scope scope) {
    return atomic_compare_exchange_strong(object, expected, desired);
}
