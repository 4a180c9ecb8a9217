const vec4 green = vec4(0, 1, 0, 1);
#ifdef BROKEN
nonsense;
#endif
