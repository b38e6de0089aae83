// Casts a ray through each pixel, and shades the nearest sphere that it meets.
typedef struct { float3 origin, direction; } Ray;
typedef struct { float x, y, z, radius, albedo; } Sphere;
typedef struct { float distance; int sphere; } Hit;

float3 centre_of(Sphere s) { return (float3)(s.x, s.y, s.z); }

bool meets(const Ray *ray, Sphere s, float *distance)
{
    float3 to = centre_of(s) - ray->origin;
    float along = dot(to, ray->direction);
    float3 across = to - along * ray->direction;
    float depth2 = s.radius * s.radius - dot(across, across);
    if (depth2 < 0)
        return false;
    *distance = along - sqrt(depth2);
    return *distance > 0;
}

__kernel void ray_spheres(__global float *picture, __global const Sphere *spheres, int count)
{
    float2 at = (float2)(get_global_id(0), get_global_id(1)) / get_global_size(0) - 0.5f;
    Ray ray = {(float3)0, normalize((float3)(at, 1))};
    Hit hit = {INFINITY, -1};
    for (int i = 0; i < count; i++) {
        float distance;
        if (meets(&ray, spheres[i], &distance) && distance < hit.distance)
            hit = (Hit){distance, i};
    }
    float light = 0;
    if (hit.sphere >= 0) {
        Sphere s = spheres[hit.sphere];
        float3 normal = normalize(ray.origin + hit.distance * ray.direction - centre_of(s));
        light = s.albedo * fmax(-normal.z, 0);
    }
    picture[get_global_id(1) * get_global_size(0) + get_global_id(0)] = light;
}
