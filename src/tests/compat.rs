//! The stored tables that only the build script would load. The rest of `testdata/compat/` are lit tests.

use crate::spec::{Generation, TableFile, load_chips, load_ops};
use crate::tables::{FEATURES, OPS};

#[test]
fn dialect_files_of_the_first_version_load() {
    let (mut ops, text) = (OPS.to_vec(), include_str!("../../testdata/compat/v1/Inputs/ops.ron"));
    load_ops(TableFile { path: "ops.ron", text }, FEATURES, &mut ops).unwrap();
    let op = ops.last().unwrap();
    assert_eq!(
        (op.name, op.cost, [0, 1, 2, 3].map(|number| op.code[Generation(number)])),
        ("r600.STORED", 8, [None, None, Some(0xf0), Some(0xf0)])
    );

    let text = include_str!("../../testdata/compat/v1/Inputs/chips.ron");
    let chip = load_chips(TableFile { path: "chips.ron", text }).unwrap().chips[0];
    assert_eq!((chip.aliases[0], chip.generation, chip.features, chip.gprs), ("kept", Generation::EVERGREEN, 3, 128));
}
