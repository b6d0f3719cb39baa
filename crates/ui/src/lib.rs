//! The HTTP server of the web app. No figure is computed here.
