"""The city's vehicles. An entry here is a new kind, with its handling, its look and its sound."""

from wingmirror.city.rules.vehicles.vehicle_spec import BodyBlock, VehicleSpec, seat_rows

VEHICLES = {
    spec.name: spec
    for spec in (
        VehicleSpec(
            "car",
            mass=1300,
            blocks=(BodyBlock(-2.2, 2.2, 1.8, 0.25, 0.95), BodyBlock(-1.35, 0.75, 1.6, 0.95, 1.45)),
            ride_height=0.5,
            wheel_radius=0.33,
            axles=(1.35, -1.35),
            track=1.56,
            seats=seat_rows(0.55, 0.8, 0.05, -0.8),
            power=84_240,
            top_speed=48,
            hitch=-2.35,
        ),
        VehicleSpec(
            "hatchback",
            mass=1000,
            blocks=(BodyBlock(-1.9, 1.9, 1.7, 0.25, 0.95), BodyBlock(-1.75, 0.7, 1.54, 0.95, 1.5)),
            ride_height=0.5,
            wheel_radius=0.31,
            axles=(1.2, -1.2),
            track=1.48,
            seats=seat_rows(0.57, 0.76, 0.0, -0.85),
            power=52_500,
            top_speed=42,
            hitch=-2.05,
        ),
        VehicleSpec(
            "coupe",
            mass=1250,
            blocks=(
                BodyBlock(-2.15, 2.15, 1.86, 0.22, 0.82),
                BodyBlock(-1.2, 0.5, 1.56, 0.82, 1.25),
            ),
            ride_height=0.44,
            wheel_radius=0.33,
            axles=(1.3, -1.3),
            track=1.62,
            seats=seat_rows(0.38, 0.78, -0.3),
            power=135_937.5,
            top_speed=58,
            hitch=-2.3,
        ),
        VehicleSpec(
            "van",
            mass=2100,
            blocks=(
                BodyBlock(-2.55, 2.55, 1.96, 0.28, 1.15),
                BodyBlock(-2.55, 1.7, 1.9, 1.15, 2.15),
            ),
            ride_height=0.62,
            wheel_radius=0.36,
            axles=(1.65, -1.65),
            track=1.7,
            seats=seat_rows(1.0, 0.9, 0.95),
            power=83_790,
            top_speed=38,
            hitch=-2.7,
        ),
        VehicleSpec(
            "truck",
            mass=5500,
            blocks=(
                BodyBlock(-3.5, 3.5, 2.3, 0.35, 1.25),
                BodyBlock(1.7, 3.4, 2.2, 1.25, 2.55),
                BodyBlock(-3.5, 1.55, 2.3, 1.25, 3.2),
            ),
            ride_height=0.8,
            wheel_radius=0.48,
            axles=(2.2, -2.2),
            track=1.98,
            seats=seat_rows(1.5, 1.1, 2.5),
            power=149_600,
            top_speed=32,
            hitch=-3.65,
        ),
        VehicleSpec(
            "trailer",
            mass=450,
            blocks=(BodyBlock(-1.4, 1.4, 1.6, 0.35, 1.05),),
            ride_height=0.5,
            wheel_radius=0.3,
            axles=(-0.25,),
            track=1.84,
            power=0,
            hitch=2.6,
        ),
    )
}


MODEL_SPECS = {name: spec.model_spec for name, spec in VEHICLES.items()}
