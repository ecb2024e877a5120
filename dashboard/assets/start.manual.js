window.renderer = new DashRenderer(window.toolwatch.rendererHooks);
