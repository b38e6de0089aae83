// A trefoil knot, drawn by marching rays through a distance field. Each work-item makes one pixel.
//
//     trefoil run examples/knot.cl --global 1280,720 -o knot.png

#ifndef SAMPLES
#define SAMPLES 2 // rays along each side of a pixel
#endif

#define FLOOR_Y (-1.72f)
#define BOUND 1.75f // the radius of a sphere around the knot
#define SUN normalize((float3)(-0.55f, 0.8f, -0.5f))

static float2 turn(float2 p, float angle)
{
    float c, s = sincos(angle, &c);
    return (float2)(c * p.x - s * p.y, s * p.x + c * p.y);
}

// Two strands wind around a ring. They turn one and a half times on the way, so each runs into the
// other. The result's x is at most the distance to the knot, and its y the angle along the strand.
static float2 knot(float3 p)
{
    float angle = atan2(p.x, p.y);
    float2 q = turn((float2)(length(p.xy) - 1.12f, p.z), 1.5f * angle);
    float along = q.x > 0 ? angle : angle + 2 * M_PI_F;
    q.x = fabs(q.x) - 0.34f;
    return (float2)(0.75f * (length(q) - 0.215f), along);
}

static float3 normal_at(float3 p)
{
    const float2 e = (float2)(1, -1) * 0.001f;
    return normalize(e.xyy * knot(p + e.xyy).x + e.yyx * knot(p + e.yyx).x +
                     e.yxy * knot(p + e.yxy).x + e.xxx * knot(p + e.xxx).x);
}

// The stretch of a ray that is within a sphere around the origin; empty if it misses.
static float2 clip(float3 from, float3 ray, float radius)
{
    float middle = -dot(from, ray);
    float reach = sqrt(fmax(middle * middle - dot(from, from) + radius * radius, 0.0f));
    return (float2)(fmax(middle - reach, 0.02f), middle + reach);
}

// How far along a ray the knot is, or INFINITY.
static float march(float3 from, float3 ray)
{
    float2 span = clip(from, ray, BOUND);
    for (float t = span.x; t < span.y;) {
        float gap = knot(from + t * ray).x;
        if (gap < 0.001f)
            return t;
        t += gap;
    }
    return INFINITY;
}

// A ray that only just passes the knot on its way to the sun gives a soft edge.
static float sunlight(float3 p)
{
    float2 span = clip(p, SUN, BOUND + 1);
    float light = 1;
    for (float t = span.x; t < span.y && light > 0.01f;) {
        float gap = knot(p + t * SUN).x;
        light = fmin(light, 11 * gap / t);
        t += clamp(gap, 0.02f, 0.2f);
    }
    return smoothstep(0.0f, 1.0f, light);
}

static float3 sky(float3 ray)
{
    float3 glow = mix((float3)(0.020f, 0.032f, 0.065f), (float3)(0.10f, 0.17f, 0.34f), fmax(ray.y, 0.0f));
    float lamp = smoothstep(0.93f, 0.97f, dot(ray, SUN));
    float rim = smoothstep(0.80f, 0.98f, dot(ray, normalize((float3)(0.9f, 0.45f, 0.2f))));
    return glow + lamp * (float3)(16, 14, 12) + rim * (float3)(1.5f, 2.6f, 4.5f);
}

static float3 paint(float3 p, float3 normal)
{
    float3 hue = 0.5f + 0.5f * cos(0.5f * knot(p).y + (float3)(0.0f, 1.7f, 3.4f));
    float open = clamp(knot(p + 0.3f * normal).x / 0.22f, 0.4f, 1.0f);
    float direct = fmax(dot(normal, SUN), 0.0f) * sunlight(p + 0.01f * normal);
    return (0.02f + hue * hue) * (1.5f * direct + (0.22f + 0.1f * normal.y) * open);
}

static float3 ground(float3 p)
{
    float pool = exp(-0.09f * dot(p.xz, p.xz));
    return (float3)(0.020f, 0.032f, 0.065f) + pool * sunlight(p) * (float3)(0.11f, 0.13f, 0.18f);
}

// Follow a ray and two reflections of it.
static float3 trace(float3 from, float3 ray)
{
    float3 colour = 0;
    float weight = 1;
    for (int bounce = 0; bounce < 3; bounce++) {
        float t = march(from, ray);
        float3 normal = (float3)(0, 1, 0);
        if (t < INFINITY) {
            from += t * ray;
            normal = normal_at(from);
            colour += weight * paint(from, normal);
        } else if (ray.y < 0) {
            from += (FLOOR_Y - from.y) / ray.y * ray;
            colour += weight * ground(from);
        } else {
            return colour + weight * sky(ray);
        }
        float facing = dot(ray, normal);
        weight *= t < INFINITY ? 0.06f + 0.7f * pown(1 + facing, 5) : 0.14f * exp(-0.04f * dot(from, from));
        ray -= 2 * facing * normal;
    }
    return colour;
}

kernel void draw(global float4 *image)
{
    float2 size = (float2)(get_global_size(0), get_global_size(1));
    float2 pixel = (float2)(get_global_id(0), get_global_id(1));

    const float3 eye = (float3)(1.4f, 1.0f, -7.5f);
    float3 ahead = normalize((float3)(0, -0.25f, 0) - eye);
    float3 right = normalize(cross((float3)(0, 1, 0), ahead));
    float3 up = cross(ahead, right);

    float3 sum = 0;
    for (int i = 0; i < SAMPLES * SAMPLES; i++) {
        float2 within = ((float2)(i % SAMPLES, i / SAMPLES) + 0.5f) / SAMPLES;
        float2 screen = (pixel + within - size / 2) / size.y;
        float3 light = trace(eye, normalize(1.65f * ahead + screen.x * right - screen.y * up));
        sum += 1 - exp(-1.3f * light);
    }
    image[get_global_id(1) * get_global_size(0) + get_global_id(0)] = (float4)(sqrt(sum / (SAMPLES * SAMPLES)), 1);
}
