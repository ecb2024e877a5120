window.renderer = new DashRenderer();
