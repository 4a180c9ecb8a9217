//! The kinds of textures.

pub const CUBE_TARGET: u32 = 4;
/// Each target, its shadow form, how many axes it filters, and whether a layer follows them.
const TARGETS: [(u32, u32, usize, bool); 7] = [
    (1, 6, 1, false),
    (2, 7, 2, false),
    (3, 3, 3, false),
    (CUBE_TARGET, 13, 3, false),
    (5, 8, 2, false),
    (9, 11, 1, true),
    (10, 12, 2, true),
];

pub fn target_row(target: u32) -> (u32, u32, usize, bool) {
    TARGETS.into_iter().find(|&(plain, shadow, ..)| target == plain || target == shadow).unwrap_or(TARGETS[0])
}

pub fn with_comparison(target: u32, compares: bool) -> u32 {
    let (plain, shadow, ..) = target_row(target);
    if compares { shadow } else { plain }
}
