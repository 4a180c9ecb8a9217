generic.kernel @fine() {
  // expected-error {{something}}
  generic.return
}
// -----
generic.kernel @slip() {
  // expected-warning @below {{unknown op}}
  generic.retrun
}
