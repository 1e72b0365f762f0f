// The functions of SIMT's maths library that the C library lacks, in double precision.
#include <cmath>
#include <cstddef>

namespace ascendsim::simt {

// Whole and half turns are exact.
double sin_pi(double x) {
    double rest = std::remainder(x, 2), mirrored = std::fabs(rest) > 0.5 ? std::copysign(1, rest) - rest : rest;
    return mirrored == 0 ? std::copysign(0.0, x) : std::sin(M_PI * mirrored);
}

double cos_pi(double x) { return std::sin(M_PI * (0.5 - std::fabs(std::remainder(x, 2)))); }

double scaled_erfc(double x) {
    constexpr double ASYMPTOTIC = 25;  // erfc underflows soon after
    if (!(x > ASYMPTOTIC)) return std::exp(x * x) * std::erfc(x);
    double small = 1 / (2 * x * x);
    return (1 - small * (1 - 3 * small * (1 - 5 * small))) * M_2_SQRTPI / (2 * x);
}

// Newton's method on the logarithm, which is concave, so that it converges from the right.
double inverse_erfc(double y) {
    if (y > 1) return -inverse_erfc(2 - y);
    if (!(y > 0)) return y == 0 ? INFINITY : NAN;
    double x = std::sqrt(std::fabs(std::log(y)));
    for (int step = 0; step < 8; ++step) x += std::log(std::erfc(x) / y) * scaled_erfc(x) / M_2_SQRTPI;
    return x;
}

double inverse_erf(double y) {
    constexpr double TINY = 1e-5;  // below it, 1 - y has lost digits, and the function is straight
    return std::fabs(y) < TINY ? y / M_2_SQRTPI : std::copysign(inverse_erfc(1 - std::fabs(y)), y);
}

double bessel_i(int order, double x) {
    double term = order ? x / 2 : 1, total = term;
    for (int count = 1; std::fabs(term) > 1e-17 * std::fabs(total); ++count) {
        total += term *= x * x / (4.0 * count * (count + order));
    }
    return total;
}

}  // namespace ascendsim::simt

// The C library would store through a kernel's pointers unseen.
extern "C" {

void* __wrap_memcpy(void*, const void*, size_t);

float __wrap_frexpf(float x, int* exponent) {
    int found;
    float fraction = frexpf(x, &found);
    __wrap_memcpy(exponent, &found, sizeof found);
    return fraction;
}

float __wrap_modff(float x, float* whole) {
    float found, fraction = modff(x, &found);
    __wrap_memcpy(whole, &found, sizeof found);
    return fraction;
}

float __wrap_remquof(float x, float y, int* quotient) {
    int found = 0;
    float rest = remquof(x, y, &found);
    __wrap_memcpy(quotient, &found, sizeof found);
    return rest;
}

void __wrap_sincosf(float x, float* sine, float* cosine) {
    float found[] = {sinf(x), cosf(x)};
    __wrap_memcpy(sine, found, sizeof x);
    __wrap_memcpy(cosine, found + 1, sizeof x);
}

}  // extern "C"
