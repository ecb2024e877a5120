"""Try Toolwatch without an agent."""

import typer

from ..options import DataDir, Host, OtlpGrpcPort, OtlpHttpPort, Port, PublicUrl

app = typer.Typer()


@app.command()
def demo(
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    otlp_http_port: OtlpHttpPort = None,
    otlp_grpc_port: OtlpGrpcPort = None,
    public_url: PublicUrl = None,
) -> None:
    """Run everything on separate data, filled with four weeks of example traffic."""
    flags = dict(locals())
    from ..demo.run import isolated_settings, run

    run(isolated_settings(**flags))
