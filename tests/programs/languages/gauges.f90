! Two threads, each with its own column of an array in a common block.
program gauges
  use omp_lib
  implicit none
  integer :: spare, readings(-1:0, 2), step, me
  common /meter/ spare, readings
  !$omp parallel num_threads(2) private(step, me)
  me = omp_get_thread_num() + 1
  do step = 1, 20000000
    !$omp atomic
    readings(0, me) = readings(0, me) + 1
  end do
  !$omp end parallel
end program
