//! Evidence of growth, of waste and of regressions.
