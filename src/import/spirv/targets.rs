//! The kinds of textures.

pub const CUBE_TARGET: u32 = 4;
pub const RECTANGLE_TARGET: u32 = 5;
pub const LAYERS_TARGET: u32 = 10;
pub const CUBE_ARRAY_TARGET: u32 = 16;
/// Each target, its shadow form, how many axes it filters, and whether a layer follows them.
const TARGETS: [(u32, u32, usize, bool); 10] = [
    (1, 6, 1, false),
    (2, 7, 2, false),
    (3, 3, 3, false),
    (CUBE_TARGET, 13, 3, false),
    (RECTANGLE_TARGET, 8, 2, false),
    (9, 11, 1, true),
    (LAYERS_TARGET, 12, 2, true),
    (14, 14, 2, false),
    (15, 15, 2, true),
    (CUBE_ARRAY_TARGET, 17, 3, true),
];

pub fn target_row(target: u32) -> (u32, u32, usize, bool) {
    TARGETS.into_iter().find(|&(plain, shadow, ..)| target == plain || target == shadow).unwrap_or(TARGETS[0])
}

pub fn with_comparison(target: u32, compares: bool) -> u32 {
    let (plain, shadow, ..) = target_row(target);
    if compares { shadow } else { plain }
}
