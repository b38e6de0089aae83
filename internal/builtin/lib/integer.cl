// The integer functions that take more than an instruction or two. Arithmetic that may wrap is unsigned.

#pragma types integer
U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }
T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }

#pragma types unsigned
T add_sat(T x, T y) { return min(x, (T)~y) + y; }
T sub_sat(T x, T y) { return max(x, y) - y; }

#pragma types signed
// These two clamp x to the values from which the operation cannot overflow.
T add_sat(T x, T y) { return clamp(x, (T)(T_MIN - min(y, (T)0)), (T)(T_MAX - max(y, (T)0))) + y; }
T sub_sat(T x, T y) { return clamp(x, (T)(T_MIN + max(y, (T)0)), (T)(T_MAX + min(y, (T)0))) - y; }

#pragma types char uchar short
T mad_sat(T a, T b, T c) { return clamp(a * b + c, T_MIN, T_MAX); }

ushort mad_sat(ushort a, ushort b, ushort c) { return min((uint)a * b + c, (uint)USHRT_MAX); }

#pragma types uint ulong
T mad_sat(T a, T b, T c) { return mul_hi(a, b) != 0 ? T_MAX : add_sat(a * b, c); }

#pragma types int long
T mad_sat(T a, T b, T c) {
    // The exact result has two words. It fits in one if the high word only repeats the sign.
    U low = (U)a * (U)b + (U)c;
    T high = mul_hi(a, b) + (c >> (BITS - 1)) + (low < (U)c);
    return high == (T)low >> (BITS - 1) ? (T)low : T_MAX ^ high >> (BITS - 1);
}

#pragma types char uchar short ushort
W upsample(T high, U low) { return (uint)high << BITS | low; }

#pragma types int uint
W upsample(T high, U low) { return (ulong)high << BITS | low; }

// Bit fields. A shift takes its count modulo the width, so a field of every bit needs care.

#pragma types unsigned
T low_bits(T ones, uint count) { return count >= BITS ? ones : (T)~((T)ones << count); }

#pragma types integer
U bitfield_extract_unsigned(T base, uint offset, uint count) { return (U)base >> offset & low_bits((U)-1, count); }

I bitfield_extract_signed(T base, uint offset, uint count) {
    I on_top = (U)base << (BITS - offset - count);
    return count == 0 ? 0 : on_top >> (BITS - count);
}

T bitfield_insert(T base, T insert, uint offset, uint count) {
    U field = low_bits((U)-1, count) << offset;
    return bitselect((U)base, (U)((U)insert << offset), field);
}

// SWAP_BITS exchanges neighbouring runs of bits. Dividing all ones by 2^run + 1 gives their mask.
#define SWAP_BITS(x, run) ((x) >> (run) & (U)-1 / ((1u << (run)) + 1) | ((x) & (U)-1 / ((1u << (run)) + 1)) << (run))

T bit_reverse(T base) {
    U x = base;
    x = SWAP_BITS(x, 1);
    x = SWAP_BITS(x, 2);
    if (BITS > 8) x = SWAP_BITS(x, 4);
    if (BITS > 16) x = SWAP_BITS(x, 8);
    if (BITS > 32) x = SWAP_BITS(x, 16);
    return rotate(x, (U)(BITS / 2));
}

// Dot products of four bytes. No sum of their products overflows 32 bits.

int sum_of_products(int4 a, int4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
int4 signed_bytes(uint x) { return (int4)(x << 24, x << 16, x << 8, x) >> 24; }
int4 unsigned_bytes(uint x) { return (int4)(x, x >> 8, x >> 16, x >> 24) & 0xff; }

uint dot(uchar4 a, uchar4 b) { return sum_of_products(convert_int4(a), convert_int4(b)); }
int dot(char4 a, char4 b) { return sum_of_products(convert_int4(a), convert_int4(b)); }
int dot(uchar4 a, char4 b) { return sum_of_products(convert_int4(a), convert_int4(b)); }
int dot(char4 a, uchar4 b) { return sum_of_products(convert_int4(a), convert_int4(b)); }

uint dot_acc_sat(uchar4 a, uchar4 b, uint sum) { return add_sat(dot(a, b), sum); }
int dot_acc_sat(char4 a, char4 b, int sum) { return add_sat(dot(a, b), sum); }
int dot_acc_sat(uchar4 a, char4 b, int sum) { return add_sat(dot(a, b), sum); }
int dot_acc_sat(char4 a, uchar4 b, int sum) { return add_sat(dot(a, b), sum); }

uint dot_4x8packed_uu_uint(uint a, uint b) { return sum_of_products(unsigned_bytes(a), unsigned_bytes(b)); }
int dot_4x8packed_ss_int(uint a, uint b) { return sum_of_products(signed_bytes(a), signed_bytes(b)); }
int dot_4x8packed_us_int(uint a, uint b) { return sum_of_products(unsigned_bytes(a), signed_bytes(b)); }
int dot_4x8packed_su_int(uint a, uint b) { return sum_of_products(signed_bytes(a), unsigned_bytes(b)); }

uint dot_acc_sat_4x8packed_uu_uint(uint a, uint b, uint sum) { return add_sat(dot_4x8packed_uu_uint(a, b), sum); }
int dot_acc_sat_4x8packed_ss_int(uint a, uint b, int sum) { return add_sat(dot_4x8packed_ss_int(a, b), sum); }
int dot_acc_sat_4x8packed_us_int(uint a, uint b, int sum) { return add_sat(dot_4x8packed_us_int(a, b), sum); }
int dot_acc_sat_4x8packed_su_int(uint a, uint b, int sum) { return add_sat(dot_4x8packed_su_int(a, b), sum); }
