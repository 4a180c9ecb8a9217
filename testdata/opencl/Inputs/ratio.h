#define RATIO(a, b) ((a) / (b))
