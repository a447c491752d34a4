struct Disk
    radius::Float64
end
area(disk::Disk) = pi * disk.radius^2
area(side::Real; scale = 1) = scale * side^2
scale = 2
function mean_area(shapes)
    total = 0
    for shape in shapes
        total += area(shape)
    end
    total * scale
end
