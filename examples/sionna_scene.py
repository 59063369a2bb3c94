"""A RIS problem from a Sionna RT scene. Needs `pip install sionna-rt`, and LLVM 19 on a CPU."""

import drjit as dr
import mitsuba as mi
import numpy as np
from sionna import rt

import bitjoule as bj


def front_only(theta, phi):
    """A field pattern: 1 on the side that an array faces, and 0 behind it."""
    return mi.Complex2f(dr.select(dr.cos(phi) > 0, 1.0, 0.0), 0)


rt.register_antenna_pattern(
    "front", lambda **options: rt.PolarizedAntennaPattern(v_pattern=front_only, **options)
)


def panel(rows, columns, pattern="iso"):
    return rt.PlanarArray(num_rows=rows, num_cols=columns, pattern=pattern, polarization="V")


def trace(scene, source, source_array, ends, end_array, source_facing=0.0, ends_facing=0.0):
    """The narrowband channel (antennas of all ends, antennas of the source)."""
    scene.tx_array, scene.rx_array = source_array, end_array
    devices = [rt.Transmitter("source", position=source, orientation=[source_facing, 0, 0])]
    for i, end in enumerate(ends):
        devices.append(rt.Receiver(f"end{i}", position=end, orientation=[ends_facing, 0, 0]))
    for device in devices:
        scene.add(device)
    paths = rt.PathSolver()(scene, max_depth=3, synthetic_array=True)
    # Normalised delays would drop each link's phase, which the surface must match to the others.
    response = paths.cfr(frequencies=[0.0], normalize_delays=False, out_type="numpy")
    for device in devices:
        scene.remove(device.name)
    return response.reshape(-1, source_array.num_ant)


def facing_all(surface, others):
    """The azimuth at which an upright surface has all `others` furthest in front of it."""
    offsets = np.subtract(others, surface)
    azimuths = np.sort(np.arctan2(offsets[:, 1], offsets[:, 0]))
    gaps = np.diff(azimuths, append=azimuths[0] + 2 * np.pi)
    if gaps.max() <= np.pi:
        raise bj.InputError(
            "The station and the users surround the surface, which reflects to one side only. "
            "Move it until they are all in front of it."
        )
    return float(azimuths[gaps.argmax()] + gaps.max() / 2 - np.pi)  # its back to the widest gap


def ris_problem(scene, station, surface, users, antennas=(1, 8), elements=(8, 8), **fields):
    """Positions are in metres. The surface turns to face the station and the users.

    Each of its elements re-radiates like an isotropic antenna in front, and not at all behind.
    """
    facing = facing_all(surface, [station, *users])
    station_array, single = panel(*antennas), panel(1, 1)
    surface_array = panel(*elements, pattern="front")
    return bj.ris.Problem(
        bs_ris=trace(scene, station, station_array, [surface], surface_array, ends_facing=facing),
        ris_user=trace(scene, surface, surface_array, users, single, source_facing=facing),
        direct=trace(scene, station, station_array, users, single),
        **fields,
    )


if __name__ == "__main__":
    city = rt.load_scene(rt.scene.munich)
    city.frequency = 3.5e9
    places = [[45 + 5 * i, 90, 1.5] for i in range(3)]
    problem = ris_problem(city, [8.5, 21, 27], [50, 105, 10], places, power="40dBm", noise="-94dBm")
    print(bj.ris.compare(problem, ["dual", "random-phases", "no-ris"]))
