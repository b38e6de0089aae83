// The work-item functions that are computed from others. Sub-groups take work-items in the order of
// their linear local ids, and their size is a power of two.

size_t get_global_linear_id(void) {
    size_t x = get_global_id(0) - get_global_offset(0);
    size_t y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    return (z * get_global_size(1) + y) * get_global_size(0) + x;
}

size_t get_local_linear_id(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

uint items_in_group(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
uint in_sub_groups(uint items) { return items >> ctz(get_max_sub_group_size()); }

uint get_sub_group_id(void) { return in_sub_groups(get_local_linear_id()); }
uint get_sub_group_local_id(void) { return (uint)get_local_linear_id() & (get_max_sub_group_size() - 1); }
uint get_num_sub_groups(void) { return in_sub_groups(items_in_group() + get_max_sub_group_size() - 1); }

uint get_enqueued_num_sub_groups(void) {
    uint items = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
    return in_sub_groups(items + get_max_sub_group_size() - 1);
}

uint get_sub_group_size(void) {
    uint first = (uint)get_local_linear_id() & -get_max_sub_group_size();
    return min(get_max_sub_group_size(), items_in_group() - first);
}
